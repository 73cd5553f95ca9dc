"""Proves a repository's latest commits that change both source and tests, with no picking, and lists every flag.

It runs the repository's own set-up and tests, in the factory's sandbox. The repository is cloned, and not changed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|go|java|cs|rb|sh|bash|bats)$")
# Its own rule, so that the commits do not depend on what the program under test takes for a test.
TEST = re.compile(r"(^|[/._-])(tests?|specs?|__tests__)([/._-]|$)|Tests?\.(java|cs)$", re.IGNORECASE)


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", str(folder), *arguments], check=True, capture_output=True, text=True).stdout


def commits(clone: Path) -> Iterator[tuple[str, str]]:
    """Each commit that has one parent and changes both source and tests, latest first, with its subject."""
    for line in git(clone, "log", "--min-parents=1", "--max-parents=1", "--format=%H %s").splitlines():
        commit, _, subject = line.partition(" ")
        paths = git(clone, "diff-tree", "-r", "-z", "--no-commit-id", "--name-only", commit).split("\0")
        are_tests = {bool(TEST.search(path)) for path in paths if CODE.search(path)}
        if len(are_tests) == 2:
            yield commit, subject


def prove(binary: str, clone: Path, commit: str, flags: list[str]) -> dict[str, Any]:
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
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
        for commit, subject in commits(clone):
            results.append(prove(binary, clone, commit, flags))
            describe(results[-1], subject)
            if len(results) == options.commits:
                break

    if options.output:
        options.output.write_text("".join(json.dumps(result) + "\n" for result in results))
    outcomes = Counter(result.get("outcome", "error") for result in results)
    flagged = sum(1 for result in results if result.get("flags"))
    print(f"{len(results)} commits: " + ", ".join(f"{count} {name}" for name, count in outcomes.most_common()), end="")
    print(f"; {flagged} flagged")


if __name__ == "__main__":
    main()
