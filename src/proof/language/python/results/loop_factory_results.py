"""Notes each result of pytest and unittest in a file, for loop-factory. It prints nothing and changes no result.

PYTEST_DONT_REWRITE
"""

# It runs in the project's own Python, which may be as old as 3.6.
# ruff: noqa: UP006, UP035, UP045, FURB188

import json
import os
import sys
import time
from typing import Any, Dict, Optional

HERE = os.path.dirname(os.path.abspath(__file__))
FOLDER = os.environ.get("LOOP_FACTORY_RESULTS")
# Asked of a pytest that does not load this file.
SUMMARY_OPTION = "-rpxXEf"
# Tests may replace these.
write, dumps, getpid = os.write, json.dumps, os.getpid


class Notes:
    """The file of one run. A runner that one of its tests starts gets none."""

    is_taken = False

    def __init__(self, runner: str) -> None:
        name = f"{runner}-{time.time():017.6f}-{getpid()}.jsonl"
        self.file = os.open(os.path.join(FOLDER or "", name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.process = getpid()
        Notes.is_taken = True
        os.environ.pop("LOOP_FACTORY_RESULTS", None)
        remove_from("PYTHONPATH", HERE, os.pathsep)
        remove_from("PYTEST_ADDOPTS", SUMMARY_OPTION, " ")

    @classmethod
    def open(cls, runner: str) -> "Optional[Notes]":
        try:
            return cls(runner) if FOLDER and not cls.is_taken else None
        except OSError:
            return None

    def add(self, kind: str, **fields: Any) -> None:
        try:
            if getpid() == self.process:
                write(self.file, (dumps({kind: fields}) + "\n").encode())
        except OSError:
            pass  # A file with no end is read as an unfinished run.

    def end(self, whole: bool) -> None:
        self.add("end", whole=whole)
        Notes.is_taken = False


def remove_from(variable: str, value: str, separator: str) -> None:
    rest = [part for part in os.environ.get(variable, "").split(separator) if part != value]
    if any(rest):
        os.environ[variable] = separator.join(rest)
    else:
        os.environ.pop(variable, None)


def join_pytest() -> None:
    if FOLDER and not Notes.is_taken:
        remove_from("PYTEST_ADDOPTS", SUMMARY_OPTION, " ")
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), __name__]))


def pytest_addoption() -> None:
    remove_from("PYTEST_PLUGINS", __name__, ",")


def pytest_configure(config: Any) -> None:
    notes = Notes.open("pytest")
    if notes:
        config.pluginmanager.register(PytestListener(config, notes))


class PytestListener:
    def __init__(self, config: Any, notes: Notes) -> None:
        self.config = config
        self.notes = notes
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.statuses: Dict[str, str] = {}

    def pytest_collectreport(self, report: Any) -> None:
        path, _, name = report.nodeid.partition("::")
        unit = os.path.join(self.root, path)
        old = self.config.cwd_relative_nodeid(report.nodeid)
        if report.failed and not name:
            self.notes.add("unbuilt", unit=unit, within=["::", "/"], old=old)
        elif report.failed:
            self.notes.add("extra", unit=unit, name=name, status="error", old=old)

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Set-up, the call, each subtest and tear-down all report. The first red decides."""
        before = self.statuses.get(report.nodeid)
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.statuses[report.nodeid] = "flaky"
        elif before in ("assertion", "error"):
            pass
        elif report.failed:
            self.statuses[report.nodeid] = red_of(report)
        elif report.skipped and not is_subtest:
            self.statuses[report.nodeid] = "skipped"
        elif report.when == "call" and not is_subtest and before is None:
            self.statuses[report.nodeid] = "passed"

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        for nodeid, status in self.statuses.items():
            path, _, name = nodeid.partition("::")
            old = self.config.cwd_relative_nodeid(nodeid)
            self.notes.add("test", unit=os.path.join(self.root, path), name=name, status=status, old=old)
        only_lists = self.config.option.collectonly or getattr(self.config.option, "setuponly", False)
        ran_all = only_lists or len(self.statuses) >= len({item.nodeid for item in getattr(session, "items", [])})
        was_stopped = session.shouldstop or session.shouldfail or int(exitstatus) in (2, 3)
        # A plugin that fails the session, as one for coverage does, raises this count too.
        failures = self.config.pluginmanager.get_plugin("terminalreporter")
        stats = getattr(failures, "stats", {})
        reported = sum(len(reports) for kind, reports in stats.items() if "failed" in kind or kind == "error")
        failed_otherwise = bool(stats) and session.testsfailed > reported
        self.notes.end(bool(ran_all and not was_stopped and not failed_otherwise))


def red_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = getattr(crash, "message", None) or str(report.longrepr)
    asserts = message.startswith(("assert", "AssertionError", "Failed:", "[XPASS")) or crash is None
    return "assertion" if asserts and report.when == "call" else "error"


def join_unittest() -> None:
    # unittest.main is about to import the runner anyway.
    from unittest.runner import TextTestRunner

    run = TextTestRunner.run

    def run_and_note(runner: Any, suite: Any) -> Any:
        notes = Notes.open("unittest")
        if not notes:
            return run(runner, suite)
        listener = UnittestListener(notes)
        make_result = runner._makeResult
        runner._makeResult = lambda: listener.listen_to(make_result())
        try:
            result = run(runner, suite)
        finally:
            del runner._makeResult
        notes.end(not result.shouldStop)
        return result

    TextTestRunner.run = run_and_note  # type: ignore[method-assign,assignment]


class UnittestListener:
    STATUSES = (
        ("addSuccess", "passed"),
        ("addSkip", "skipped"),
        ("addExpectedFailure", "skipped"),
        ("addFailure", "assertion"),
        ("addUnexpectedSuccess", "assertion"),
        ("addError", "error"),
        ("addSubTest", "subtest"),
    )

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.last: Any = None

    def listen_to(self, result: Any) -> Any:
        for method, status in self.STATUSES:
            if hasattr(result, method):
                setattr(result, method, self.noting(getattr(result, method), status))
        return result

    def noting(self, method: Any, status: str) -> Any:
        def noted(test: Any, *details: Any, **named: Any) -> Any:
            self.note(test, status, [*details, *named.values()])
            return method(test, *details, **named)

        return noted

    def note(self, test: Any, status: str, details: Any) -> None:
        if type(test).__name__ == "_FailedTest":
            return self.note_import_failure(test)
        if status == "subtest":
            subtest, error = details
            if error is None:
                return None
            status = "assertion" if issubclass(error[0], test.failureException) else "error"
            self.add(subtest, status)
        elif hasattr(test, "test_case"):
            return None  # A subtest was skipped.
        # A test whose subtests or whose tear-down fail is reported several times.
        if test is not self.last:
            self.last = test
            self.add(test, status)
        return None

    def add(self, test: Any, status: str) -> None:
        whole, space, parameters = test.id().partition(" ")
        kind = "extra" if parameters and status != "passed" else "test"
        if whole in ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule"):
            whole, space, parameters = parameters.strip("()") + "." + whole, "", ""
        parts = whole.rsplit(".", 1 if whole.endswith("Module") else 2)
        unit = parts[0]
        if unit == "__main__":
            unit = os.path.abspath(sys.argv[0])
        self.notes.add(kind, unit=unit, name=".".join(parts[1:]) + space + parameters, status=status, old=str(test))

    def note_import_failure(self, test: Any) -> None:
        """The loader gives the module's whole name, or only the last part of one that was asked for."""
        module = test._testMethodName
        for argument in sys.argv[1:]:
            parts = (argument[:-3] if argument.endswith(".py") else argument).replace("/", ".").split(".")
            if module in parts:
                module = ".".join(parts[: parts.index(module) + 1])
        error = test._exception
        is_missing = isinstance(error, AttributeError) or f"No module named {module!r}" in str(error)
        if not is_missing:
            self.notes.add("unbuilt", unit=module, within=["::", "."], old=str(test))
