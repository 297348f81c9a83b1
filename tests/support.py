"""A throwaway home folder, filled from the recorded fixtures."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.evidence.listing import list_lanes
from orrery_engine.evidence.prove import prove
from tests.rig import ClaudeCode, Codex, Copilot, Gemini

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(str(path.parent.relative_to(FIXTURES)) for path in FIXTURES.glob("*/*/case.json"))
DRIVERS = {driver.client: driver for driver in (Codex, ClaudeCode, Copilot, Gemini)}
BIN = Path(sys.executable).parent
LONG_AGO = (1_000_000, 1_000_000)
AFTER_EVERY_RECORDING = datetime(2090, 1, 1, tzinfo=UTC).timestamp()


class Worker(NamedTuple):
    host: str
    id: str
    pin: Pin
    review: bool
    expect: dict
    log: Path


class Home:
    def __init__(self, path):
        self.path = path
        self.workspace = path / "shop"
        write(self.workspace / ".git/HEAD", "ref: refs/heads/main\n")
        self.context = Context.inside(path)

    def add(self, case, *, pinned=False):
        """Copies a recording in, as if it had run in this home. `pinned` adds its role file, dated before it."""
        facts = json.loads((FIXTURES / case / "case.json").read_text())
        copies = []
        for source in sorted(path for path in (FIXTURES / case / "home").rglob("*") if path.is_file()):
            copies.append(self.path / source.relative_to(FIXTURES / case / "home"))
            write(copies[-1], source.read_text().replace("/home/dev", str(self.path)))
        logs = [path for path in copies if path.suffix == ".jsonl"]
        log = next((path for path in logs if facts["id"] in path.name), logs[0])
        pin = Pin(facts["role"], facts["model"], facts["effort"])
        if pinned:
            self.add_role(facts["host"], pin.role, pin.model, pin.effort)
        return Worker(facts["host"], facts["id"], pin, facts["review"], facts["expect"], log)

    def add_role(self, host, name, model, effort=None, scope="user"):
        path = DRIVERS[host](self.path, self.workspace).add_role(name, model, effort, scope)
        os.utime(path, LONG_AGO)
        return path

    def prove(self, worker):
        return prove(self.context, worker.id, worker.pin, review=worker.review)

    def listing(self, **wanted):
        return list_lanes(self.context, LaneFilter(**wanted))

    def statuses(self, **wanted):
        return {lane.id: lane.status for lane in self.listing(**wanted).lanes}

    def run(self, *arguments, cwd=None, stdin="", **env):
        return subprocess.run(
            [BIN / "orrery", *map(str, arguments)],
            env=self.context.child_env() | env,
            cwd=cwd or self.workspace,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_rows(path, rows):
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


def retitle(claude_worker, title):
    meta = claude_worker.log.with_suffix(".meta.json")
    write_rows(meta, [{**rows_of(meta)[0], "description": title}])
