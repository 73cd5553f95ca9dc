"""Times commands side by side with hyperfine, and prints ratios of their medians. SIZES limits the queues."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import queues

SIZES = [int(size) for size in os.environ.get("SIZES", "10 1000 10000 100000").split()]
# Past this, one run of a peer takes minutes.
PEERS_UP_TO = int(os.environ.get("PEERS_UP_TO", "10000"))
HERE = Path.cwd()


def side_by_side(commands: dict[str, str], runs: int, rounds: int = 5, options: tuple[str, ...] = ()) -> dict[str, float]:
    """In several short rounds, so that a machine that slows down does so for all."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        line = ["hyperfine", "-N", f"--runs={runs}", "--export-json=times.json", *options, *commands.values()]
        subprocess.run(line, check=True, capture_output=True)
        for name, result in zip(commands, json.loads(Path("times.json").read_text())["results"]):
            times[name] += result["times"]
    return {name: sorted(each)[len(each) // 2] for name, each in times.items()}


def floor(*folders: str) -> str:
    return f"sh -c 'find {' '.join(folders)} -type f | xargs cat'"


def megabytes(line: str) -> float:
    child = subprocess.Popen(["time", "-f", "%M", *line.split()], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(child.communicate()[1].split()[-1]) * 1024 / 1e6


def reading(size: int) -> dict[str, str]:
    return {"scan": f"loop-factory -C plain{size} scan --all --json", "check": f"loop-factory -C recorded{size} check"}


def against_floor_and_peers(size: int) -> None:
    queues.ours(HERE / f"plain{size}", queues.quarters(size), recorded=False)
    queues.ours(HERE / f"recorded{size}", queues.quarters(size), recorded=True)
    assert len(json.loads(subprocess.run(reading(size)["scan"].split(), capture_output=True).stdout)) == size
    commands = reading(size) | {
        "plain check": f"loop-factory -C plain{size} check",
        "specs": floor(f"plain{size}/factory/specs"),
        "records": floor(*(f"recorded{size}/factory/{kind}" for kind in ["specs", "events", "reviews"])),
    }
    if size <= PEERS_UP_TO:
        commands["openspec"] = f"env -C {queues.openspec(HERE / f'openspec{size}', size)} OPENSPEC_TELEMETRY=0 openspec list --json"
        commands["backlog"] = f"env -C {queues.backlog(HERE / f'backlog{size}', size)} backlog task list --plain"
    os.sync()
    took = side_by_side(commands, runs=3 if size <= 1000 else 1, rounds=5 if size <= 1000 else 1 if 10_000 < size <= PEERS_UP_TO else 3)
    line = f"{size:>6} specs: scan {took['scan'] / took['specs']:.2f} and check {took['check'] / took['records']:.2f} of the floor"
    for peer in {"openspec", "backlog"} & took.keys():
        line += f"; {peer} takes {took[peer] / took['scan']:.0f} scans or {took[peer] / took['plain check']:.0f} checks"
    print(f"{line}; at most {max(map(megabytes, reading(size).values())):.0f} MB", flush=True)


def growth(what: str, small: str, large: str) -> None:
    took = side_by_side({"small": small, "large": large}, runs=1)
    print(f"{what}: {took['large'] / took['small']:.1f} times the time", flush=True)


def beside_an_archive() -> None:
    for name, archived in [("bare", 0), ("old", 10_000)]:
        queues.sh(queues.ours(HERE / name, ["inbox"] * 100 + ["archive"] * archived, recorded=True), "git add -A && git commit -qm all")
        (HERE / f"{name}.json").write_text(json.dumps({"session_id": "s", "cwd": str(HERE / name), "hook_event_name": "SessionStart"}))
    os.sync()
    lines = {command: f"loop-factory -C FOLDER {command}" for command in ["scan", "show change-5", "dispatch change-1", "dispatch change-1 --stage"]}
    lines["hook"] = "sh -c 'exec loop-factory hook claude < FOLDER.json'"
    again = "sh -c 'for each in bare old; do loop-factory -C $each withdraw change-1 --reason R; done; true'"
    for command, line in lines.items():
        options = (f"--prepare={again}",) if "--stage" in command else ()
        took = side_by_side({name: line.replace("FOLDER", name) for name in ["bare", "old"]}, runs=6, options=options)
        print(f"{command} beside 10,000 archived: {took['old'] / took['bare']:.2f} times its cost with none", flush=True)


def events_and_steps() -> None:
    for count in [10_000, 100_000]:
        folder = queues.ours(HERE / f"events{count}", ["active"], recorded=True)
        event = {"version": 1, "at": "2099-01-01T00:00:00.000Z", "type": "loop.signal.received", "actor": "human", "signal": "verify"}
        with open(folder / "factory/events/change-1.jsonl", "a") as trace:
            trace.writelines(json.dumps(event | {"id": str(number), "parent": str(number - 1)}) + "\n" for number in range(count))
        steps = ({"tool": "Bash", "args": {"command": f"make part{number}"}, "result": "ok"} for number in range(count))
        (HERE / f"steps{count}.jsonl").write_text("".join(json.dumps(step) + "\n" for step in steps))
    growth("amend, from 10,000 events to 100,000", *(f"loop-factory -C events{count} amend change-1 --reason R" for count in [10_000, 100_000]))
    growth("breaker replay, from 10,000 steps to 100,000", *(f"loop-factory breaker replay steps{count}.jsonl" for count in [10_000, 100_000]))


def boards() -> None:
    took = side_by_side({"board": "loop-factory -C recorded10000 board --json", "scan": "loop-factory -C recorded10000 scan --all --json"}, runs=2)
    print(f"reading the board at 10,000 specs: {took['board'] / took['scan']:.1f} scans", flush=True)


assert shutil.which("openspec") and shutil.which("backlog"), "put openspec and backlog on PATH: .ci/run installs both"
for each in SIZES:
    against_floor_and_peers(each)
    for job in reading(each) if each // 10 in SIZES else []:
        growth(f"{job}, from {each // 10:,} specs to {each:,}", reading(each // 10)[job], reading(each)[job])
if 10_000 in SIZES:
    boards()
beside_an_archive()
events_and_steps()
