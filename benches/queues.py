"""Writes queues of equal content, of about 2.5 kB a spec, for the factory and for its peers."""

import shutil
import subprocess
import time
from pathlib import Path

STATES = ["inbox", "active", "review", "archive"]
WORDS = "the `export` command keeps **every** row in order, and reports a row that it cannot read"
TOPICS = ["Owner", "Problem", "Out of scope", "Review failure", "Riskiest assumption", "Smallest acceptable"]
DECISIONS = "".join(f"- {topic}: {WORDS}.\n" for topic in TOPICS)
CONTEXT = f"{WORDS},\n" * 8
CRITERIA = [f"In case {number}, {WORDS}." for number in range(1, 9)]


def sh(folder: Path, line: str) -> None:
    subprocess.run(line, shell=True, cwd=folder, check=True, capture_output=True)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def spec(name: str, after: str = "") -> str:
    criteria = "".join(f"- [ ] {criterion}\n" for criterion in CRITERIA)
    depends = f"depends_on: [{after}]\n" if after else ""
    return (
        f"---\nid: {name}\ntitle: Title of {name}\nagent: any\nrisk: medium\ngrill: completed\n{depends}"
        "verification:\n  - test -d factory\n  - git diff --check\n---\n\n"
        f"# Grill Gate\n\n{DECISIONS}\n# Context\n\n{CONTEXT}\n# Acceptance Criteria\n\n{criteria}\n"
        f"# Constraints\n\n- {WORDS}.\n\n# Review Notes\n\n{WORDS}.\n"
    )


def real_records(folder: Path, state: str) -> dict[str, str]:
    """What the binary itself writes for a spec called SEED on its way to the state."""
    seed = folder / "seed"
    write(seed / "factory/specs/inbox/SEED.md", spec("SEED"))
    steps = ["dispatch SEED --stage", "verify SEED && loop-factory review SEED", "archive SEED --accepted"]
    sh(seed, "git init -q" + "".join(f" && loop-factory {step}" for step in steps[: STATES.index(state)]))
    files = [path for kind in ["events", "reviews", "runs"] for path in seed.glob(f"factory/{kind}/*")]
    records = {str(path.relative_to(seed)): path.read_text() for path in files}
    shutil.rmtree(seed)
    return records


def ours(folder: Path, states: list[str], recorded: bool) -> Path:
    """A spec in each of the states. Every fifth depends on the one before."""
    folder.mkdir(parents=True)
    sh(folder, "git init -q && loop-factory init && git add -A && git commit -qm start")
    records = {state: real_records(folder, state) if recorded else {} for state in set(states)}
    for number, state in enumerate(states, 1):
        name = f"change-{number}"
        place = time.strftime("archive/%Y", time.gmtime()) if state == "archive" else state
        write(folder / f"factory/specs/{place}/{name}.md", spec(name, f"change-{number - 1}" if number % 5 == 0 else ""))
        for path, text in records[state].items():
            write(folder / path.replace("SEED", name), text.replace("SEED", name))
    return folder


def quarters(count: int) -> list[str]:
    return [STATES[number % 4] for number in range(count)]


def openspec(folder: Path, count: int) -> Path:
    scenarios = "".join(f"#### Scenario: Case {number}\n- **WHEN** it runs\n- **THEN** {text}\n\n" for number, text in enumerate(CRITERIA))
    for number in range(1, count + 1):
        change = folder / f"openspec/changes/change-{number}"
        write(change / "proposal.md", f"## Why\n\n{CONTEXT}\n## What Changes\n\n{DECISIONS}")
        write(change / f"specs/export-{number}/spec.md", f"## ADDED Requirements\n\n### Requirement: Export\nIt SHALL export.\n\n{scenarios}")
    return folder


def backlog(folder: Path, count: int) -> Path:
    folder.mkdir(parents=True)
    sh(folder, "git init -q && backlog init bench --defaults --integration-mode none --check-branches false --include-remote false")
    criteria = "".join(f"- [ ] #{number} {text}\n" for number, text in enumerate(CRITERIA, 1))
    for number in range(1, count + 1):
        keys = f"id: TASK-{number}\ntitle: Title of change-{number}\nstatus: To Do\nassignee: []\nlabels: []\ndependencies: []"
        body = f"## Description\n\n{DECISIONS}\n{CONTEXT}\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n{criteria}<!-- AC:END -->\n"
        write(folder / f"backlog/tasks/task-{number} - Change.md", f"---\n{keys}\n---\n\n{body}")
    return folder
