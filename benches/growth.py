"""Measures how `run --all --accept` and `drift --json` grow with the number of specs, and fails on a missed target.

RUN_SIZES and DRIFT_SIZES each hold a smaller and a larger number of specs.
"""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import queues

HERE = Path.cwd()
# Ten times the specs may cost twelve times as much.
ALLOWANCE = 1.2
MOST_MEGABYTES = 60
DRIFT_ROUNDS = 9
LOCKFILE = "deps.lock"


@dataclass
class Cost:
    """What a command took, with the processes that it waited for. Memory is the peak of the largest of them."""

    wall: float
    cpu: float
    megabytes: float
    output: bytes


def measure(folder: Path, *arguments: str) -> Cost:
    # Through `time`, since a direct child would start with the peak memory of this process.
    report = HERE / "time.txt"
    line = ["time", "--format=%U %S %M", f"--output={report}", "loop-factory", *arguments]
    started = time.perf_counter()
    ran = subprocess.run(line, cwd=folder, capture_output=True, check=False)
    wall = time.perf_counter() - started
    if ran.returncode != 0:
        sys.exit(f"{arguments[0]} failed in {folder}:\n{ran.stdout.decode()}{ran.stderr.decode()}")
    user, system, kibibytes = map(float, report.read_text().split())
    return Cost(wall, user + system, kibibytes * 1024 / 1e6, ran.stdout)


def run_all(count: int, turn: str) -> Cost:
    """Takes specs from the inbox to the archive, with an agent that writes one file for each."""
    folder = queues.ours(HERE / f"run-{turn}", [], recorded=False)
    for number in range(1, count + 1):
        name = f"change-{number}"
        text = queues.spec(name).replace("risk: medium", "risk: low").replace("test -d factory", f"test -f {name}.txt")
        queues.write(folder / f"factory/specs/inbox/{name}.md", text)
    queues.sh(folder, "git add -A && git commit -qm specs")
    cost = measure(
        folder, "run", "--all", "--accept", "--json", "--agent-command", 'echo done > "$LOOP_FACTORY_SPEC.txt"'
    )
    assert [run["accepted"] for run in json.loads(cost.output)["runs"]] == [True] * count
    return cost


def blob_id(text: str) -> str:
    return hashlib.sha1(f"blob {len(text.encode())}\0{text}".encode()).hexdigest()


def accepted_files(number: int, records: dict[str, str]) -> dict[str, str]:
    """The files of one acceptance: the spec, its records, a source file of its own, and the lockfile."""
    name = f"change-{number}"
    code = {LOCKFILE: f"version = {number}\n", f"src/{name}.txt": f"{name}\n"}
    files = {path.replace("SEED", name): text.replace("SEED", name) for path, text in records.items()}
    record_path = f"factory/reviews/{name}.accepted.json"
    record = json.loads(files[record_path])
    record["changes"] = [{"path": path, "before": None, "blob": blob_id(text)} for path, text in code.items()]
    return files | code | {record_path: json.dumps(record, indent=2), record["archived_path"]: queues.spec(name)}


def archive(count: int) -> Path:
    """A history with one commit for each accepted spec, packed as `git gc` leaves it."""
    folder = queues.ours(HERE / f"drift{count}", [], recorded=False)
    records = queues.real_records(folder, "archive")
    stream = []
    for number in range(1, count + 1):
        subject = f"Title of change-{number}"
        stream.append(
            f"commit refs/heads/bench\ncommitter Bench <bench@example.invalid> {1_800_000_000 + number} +0000\n"
        )
        stream.append(f"data {len(subject)}\n{subject}\n")
        if number == 1:
            stream.append("from HEAD^0\n")
        for path, text in accepted_files(number, records).items():
            stream.append(f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    queues.sh(folder, "git switch -q bench && git repack -adfq")
    return folder


def drift(counts: list[int]) -> list[Cost]:
    """The median times and the highest memory of several rounds, in each of which every size has a turn."""
    folders = [archive(count) for count in counts]
    os.sync()
    rounds = [[measure(folder, "drift", "--json") for folder in folders] for _ in range(DRIFT_ROUNDS)]
    costs = []
    for count, turns in zip(counts, zip(*rounds)):
        # Only the last spec still has its lockfile.
        assert len(json.loads(turns[0].output)["specs"]) == count - 1
        wall = statistics.median(turn.wall for turn in turns)
        cpu = statistics.median(turn.cpu for turn in turns)
        costs.append(Cost(wall, cpu, max(turn.megabytes for turn in turns), turns[0].output))
    return costs


def within(what: str, measured: float, most: float) -> bool:
    is_met = measured <= most
    print(f"  {what}: {measured:.1f} (at most {most:g}){'' if is_met else ': MISSED'}", flush=True)
    return is_met


def grows_in_step(what: str, small: float, large: float, counts: list[int]) -> bool:
    return within(f"{what}, {small:.7g} to {large:.7g}, as a ratio", large / small, ALLOWANCE * counts[1] / counts[0])


def sizes(variable: str, default: str) -> list[int]:
    counts = [int(size) for size in os.environ.get(variable, default).split()]
    if len(counts) != 2 or not 1 < counts[0] < counts[1]:
        sys.exit(f"{variable} takes two rising numbers above 1, such as '{default}'")
    return counts


def main() -> None:
    run_counts = sizes("RUN_SIZES", "20 200")
    drift_counts = sizes("DRIFT_SIZES", "100 1000")

    print(f"drift --json, from {drift_counts[0]:,} archived specs to {drift_counts[1]:,}", flush=True)
    small, large = drift(drift_counts)
    met = [
        grows_in_step("seconds", round(small.wall, 3), round(large.wall, 3), drift_counts),
        grows_in_step("bytes", len(small.output), len(large.output), drift_counts),
        within("peak memory in MB", large.megabytes, MOST_MEGABYTES),
    ]

    print(f"run --all --accept, from {run_counts[0]:,} specs to {run_counts[1]:,}", flush=True)
    # The short run has a turn on each side of the long one, since a machine's speed wanders.
    before = run_all(run_counts[0], "before")
    large = run_all(run_counts[1], "long")
    after = run_all(run_counts[0], "after")
    met += [
        grows_in_step("seconds", round((before.wall + after.wall) / 2, 2), round(large.wall, 2), run_counts),
        grows_in_step("CPU seconds", (before.cpu + after.cpu) / 2, large.cpu, run_counts),
    ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
