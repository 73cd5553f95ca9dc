"""Loads loop_factory_results once a test runner is imported. Any other program runs as if this file were not there."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


class Watcher:
    """Sees each import, and finds nothing."""

    def find_spec(self, name, path=None, target=None):  # type: (str, object, object) -> None
        # pytest imports this as it starts, and `import pytest` does not.
        if name == "_pytest.setupplan":
            __import__("loop_factory_results").join_pytest()
        # unittest imports this after its runner, which is then whole.
        elif name == "unittest.main":
            __import__("loop_factory_results").join_unittest()


def hand_over():  # type: () -> None
    """Imports the sitecustomize that this one hides, if there is one."""
    own = sys.modules.pop("sitecustomize")
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = own
    finally:
        sys.path.append(HERE)


if sys.version_info >= (3, 6):  # noqa: UP036
    sys.meta_path.insert(0, Watcher())
hand_over()
