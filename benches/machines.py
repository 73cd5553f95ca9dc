"""Takes a repository through `prove` and `run` with no settings, and times warm runs against its own warm suite.

It runs the repository's own set-up and tests, in the factory's sandbox and, for the floor, OUTSIDE it with your rights.
The repository is cloned, and not changed.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from history import changed_code, check_out, commits, git, release_binary
from hollow import hollow_test

SPEC = "---\nid: {id}\nrisk: low\ngrill: completed\nverification: test -f {id}.done\n---\n# Acceptance Criteria\n- Done.\n"
ROUNDS = 3


class Bench:
    def __init__(self, binary: str, scratch: Path, repository: str) -> None:
        self.binary = binary
        self.scratch = scratch
        self.clone = scratch / "clone"
        git(Path.cwd(), "clone", "--quiet", "--", repository, str(self.clone))
        git(self.clone, "config", "user.name", "Bench")
        git(self.clone, "config", "user.email", "bench@example.invalid")

    def factory(self, *arguments: str) -> tuple[dict[str, Any], float]:
        """A command's JSON and its seconds. It starts with an empty cache and the default policy."""
        own = {name: str(self.scratch / "own") + name for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
        command = [self.binary, "-C", str(self.clone), *arguments, "--json"]
        started = time.monotonic()
        ran = subprocess.run(command, check=False, capture_output=True, env=os.environ | own, stdin=subprocess.DEVNULL)
        return json.loads(ran.stdout), time.monotonic() - started

    def warm_suite(self, setup: str | None, test: str) -> float | None:
        """The median seconds of the suite in a clone that has been built. None if it fails there."""
        floor = self.scratch / "floor"
        git(self.scratch, "clone", "--quiet", str(self.clone), str(floor))
        variables = os.environ | {"GOFLAGS": "-count=1"}
        if test.startswith("python3"):
            subprocess.run([sys.executable, "-m", "venv", floor / ".venv"], check=True)
            variables["PATH"] = f"{floor}/.venv/bin:{variables['PATH']}"
            setup = setup or f"pip install {'pytest' if 'pytest' in test else 'pip'}; pip install -e . || true"
        seconds = []
        for line in [setup or "true", *[test] * (ROUNDS + 1)]:
            started = time.monotonic()
            ran = subprocess.run(["sh", "-c", line], cwd=floor, env=variables, check=False, capture_output=True)
            if ran.returncode != 0:
                print(f"`{line}` fails by itself: {(ran.stdout + ran.stderr)[-300:]!r}")
                return None
            seconds.append(time.monotonic() - started)
        return statistics.median(seconds[-ROUNDS:])

    def run(self, name: str, work: str) -> tuple[bool, float]:
        """Runs a spec whose agent does this at once, and accepts it. Says whether it was green, and how long it ran."""
        (self.clone / f"factory/specs/inbox/{name}.md").write_text(SPEC.format(id=name))
        result, seconds = self.factory("run", name, "--max-iterations=1", f"--agent-command={work}; touch {name}.done")
        run = result["runs"][0] if "runs" in result else {"outcome": "error", "reason": result["error"]["message"]}
        if run["outcome"] not in ("proven", "unproven"):
            print(f"{name}: {run['outcome']}: {run['reason']}")
            return False, seconds
        self.factory("archive", name, "--accepted")
        return True, seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/machines", description=__doc__)
    parser.add_argument("repository", metavar="REPO", help="a path or a URL that git can clone")
    parser.add_argument("--binary", help="the program to measure, in place of a release build of this checkout")
    options = parser.parse_args()
    binary = options.binary or release_binary()

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary, Path(scratch), options.repository)
        clone = bench.clone
        branch = git(clone, "branch", "--show-current").strip()
        commit, _ = next(commits(clone))
        check_out(clone, commit)
        proved, _ = bench.factory("prove", f"--base={commit}^", "--probes=0")
        print(f"prove {commit[:10]}: {proved.get('outcome') or proved['error']['message']}")
        git(clone, "switch", "--quiet", branch)

        found, _ = bench.factory("init")
        floor = bench.warm_suite(found["setup_command"], found["test_command"] or "false")
        if floor is None:
            return
        with (clone / "factory/factory.toml").open("a") as settings:
            settings.write("proof = { probes = 0 }\n")
        git(clone, "add", "--force", "factory")
        git(clone, "commit", "--quiet", "--no-verify", "--message=Add the factory")
        bench.factory("runs", "clean")

        source, beside = files_to_edit(clone)
        mark = "#" if source.endswith((".py", ".rb", ".sh")) else "//"
        edits = [f"echo '{mark} Edit {number}.' >> {shlex.quote(source)}" for number in range(ROUNDS + 2)]
        runs = [bench.run(f"edit-{number}", edit) for number, edit in enumerate(edits[:-1])]
        if not all(is_green for is_green, _ in runs):
            return
        allowed = 2 * floor + 2
        warm = statistics.median(seconds for _, seconds in runs[1:])
        print(f"run: the first spec takes {runs[0][1] / allowed:.2f} of twice the warm suite and two seconds")
        print(f"run: a later spec takes {warm / allowed:.2f} (the suite takes {floor:.1f} s)")

        test = hollow_test(Path(beside), (clone / beside).read_text(), source, f"Edit {ROUNDS + 1}.")
        if test:
            write = f"mkdir -p {shlex.quote(str(test[0].parent))}; printf %s {shlex.quote(test[1])}"
            is_green, seconds = bench.run("tested", f"{edits[-1]}; {write} > {shlex.quote(str(test[0]))}")
            if is_green:
                print(f"run: one that also adds a test takes {seconds / allowed:.2f}")


def files_to_edit(clone: Path) -> tuple[str, str]:
    """The source and the test that were last changed together, and are still there."""
    for commit, _ in commits(clone):
        sources, tests = ([path for path in paths if (clone / path).is_file()] for paths in changed_code(clone, commit))
        if sources and tests:
            return sources[0], tests[0]
    raise SystemExit("no commit changes both a source and a test")


if __name__ == "__main__":
    main()
