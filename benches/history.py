"""Proves a repository's latest commits that change both source and tests, with no picking, and lists every flag.

It runs the repository's own set-up and tests, in the factory's sandbox. The repository is cloned, and not changed.
"""

import argparse
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hollow import hollow_test, new_line

ROOT = Path(__file__).resolve().parent.parent
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|go|java|cs|rb|sh|bash|bats|c|h)$")
# Its own rule, so that the commits do not depend on what the program under test takes for a test.
TEST = re.compile(r"(^|[/._-])(tests?|specs?|__tests__)([/._-]|$)|Tests?\.(java|cs)$", re.IGNORECASE)


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", str(folder), *arguments], check=True, capture_output=True, text=True).stdout


def changed_code(clone: Path, commit: str) -> tuple[list[str], list[str]]:
    """The sources that a commit changes, and the tests."""
    paths = git(clone, "diff-tree", "-r", "-z", "--no-commit-id", "--name-only", commit).split("\0")
    code = [path for path in paths if CODE.search(path)]
    return [path for path in code if not TEST.search(path)], [path for path in code if TEST.search(path)]


def commits(clone: Path) -> Iterator[tuple[str, str]]:
    """Each commit that has one parent and changes both source and tests, latest first, with its subject."""
    for line in git(clone, "log", "--min-parents=1", "--max-parents=1", "--format=%H %s").splitlines():
        commit, _, subject = line.partition(" ")
        if all(changed_code(clone, commit)):
            yield commit, subject


def check_out(clone: Path, commit: str) -> None:
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
    git(clone, "clean", "--quiet", "--force", "-d")


def make_hollow(clone: Path, commit: str) -> bool:
    """Leaves the commit's code with its parent's tests and one hollow test. Says whether it could."""
    sources, tests = changed_code(clone, commit)
    beside = next((Path(path) for path in tests if (clone / path).exists()), None)
    old_files = git(clone, "ls-tree", "-r", "-z", "--name-only", f"{commit}^").split("\0")
    for source in sources:
        if beside is None or not (clone / source).exists():
            continue
        before = git(clone, "show", f"{commit}^:{source}") if source in old_files else ""
        line = new_line(before, (clone / source).read_text())
        test = hollow_test(beside, (clone / beside).read_text(), source, line) if line else None
        if test:
            git(clone, "restore", f"--source={commit}^", "--", *tests)
            (clone / test[0]).parent.mkdir(parents=True, exist_ok=True)
            (clone / test[0]).write_text(test[1])
            return True
    return False


def prove(binary: str, clone: Path, commit: str, flags: list[str]) -> dict[str, Any]:
    command = [binary, "-C", str(clone), "prove", "--json", "--base", f"{commit}^", *flags]
    started = time.monotonic()
    ran = subprocess.run(command, check=False, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    result: dict[str, Any] = json.loads(ran.stdout)
    return {"commit": commit, "seconds": round(time.monotonic() - started, 1), **result}


def describe(result: dict[str, Any], subject: str) -> None:
    outcome = result.get("outcome", "error")
    witnesses = len(result.get("witnesses", []))
    print(f"{result['commit'][:10]}  {outcome:8}  {witnesses:3} witnesses  {result['seconds']:6} s  {subject[:60]!r}")
    if outcome != "proven":
        print(f"    {result['reason'] if 'reason' in result else result['error']['message']}")
    for flag in result.get("flag_details", []):
        print(f"    {flag['kind']}: {flag['message']}")
        for side in ("before", "after"):
            if side in flag:
                print(f"        {side:7}{flag[side]}")
    for line in result.get("unpinned", []):
        print(f"    survived: {line['path']}:{line['line']}: {line['change']}")
    sys.stdout.flush()


def release_binary() -> str:
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=ROOT, check=True)
    return str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/loop-factory")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/history", description=__doc__)
    parser.add_argument("repository", metavar="REPO", help="a path or a URL that git can clone")
    parser.add_argument("--commits", type=int, default=10, help="how many to prove (10)")
    parser.add_argument("--verify", action="append", default=[], help="a check, in place of the detected one")
    parser.add_argument("--setup", help="a set-up line, in place of the detected one; empty for none")
    parser.add_argument("--hollow", action="store_true", help="put a hollow test in place of each commit's own")
    parser.add_argument("--cost", action="store_true", help="prove each that was probed again, without probes")
    parser.add_argument("--binary", help="the program to measure, in place of a release build of this checkout")
    parser.add_argument("--output", type=Path, help="write each whole result to this file, one to a line")
    options = parser.parse_args()
    binary = options.binary or release_binary()

    flags = [f"--verify={line}" for line in options.verify]
    if options.setup is not None:
        flags.append(f"--setup={options.setup}")

    results = []
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch) / "clone"
        git(Path.cwd(), "clone", "--quiet", "--", options.repository, str(clone))
        for commit, subject in itertools.islice(commits(clone), options.commits):
            check_out(clone, commit)
            if options.hollow and not make_hollow(clone, commit):
                print(f"{commit[:10]}  has no new line for a hollow test to look for")
                continue
            result = prove(binary, clone, commit, flags)
            if options.cost and any(result.get("probes", {}).values()):
                result["seconds_without_probes"] = prove(binary, clone, commit, [*flags, "--probes=0"])["seconds"]
            results.append(result)
            describe(result, subject)

    if options.output:
        options.output.write_text("".join(json.dumps(result) + "\n" for result in results))
    outcomes = Counter(result.get("outcome", "error") for result in results)
    flagged = sum(1 for result in results if result.get("flags"))
    print(f"{len(results)} commits: " + ", ".join(f"{count} {name}" for name, count in outcomes.most_common()), end="")
    print(f"; {flagged} flagged")
    timed = [result for result in results if "seconds_without_probes" in result]
    if timed:
        ratio = statistics.median(result["seconds"] / result["seconds_without_probes"] for result in timed)
        print(f"with probes, the median of {len(timed)} takes {ratio:.2f} times as long")


if __name__ == "__main__":
    main()
