"""A recorded story, replayed into a temporary home for the real readers to find."""

import asyncio
import os
import re
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context, system_clock
from orrery_engine.core.ledger import open_ledger

RECORDED_HOME = "/home/dev"
LEDGER = "ledger:"  # A step with this and a table's name for its path holds one row.
_CLOCK = re.compile(r"^\d\d:\d\d:\d\d(?= )", re.MULTILINE)
SECONDS_PER_STEP = 0.12
SECONDS_BETWEEN_SCENES = 1.5
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z")


class Step(Struct, frozen=True):
    scene: int  # Scene 0 sets the stage.
    path: str
    text: str
    append: bool


class Demo:
    def __init__(self, now: Callable[[], datetime] = system_clock) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="orrery-demo-", ignore_cleanup_errors=True)
        self.context = Context.inside(Path(self._folder.name).resolve(), now)
        self.workspace = self.context.home / "shop"
        self.workspace.mkdir()
        story = msgspec.json.Decoder(Step).decode_lines(files(__name__).joinpath("story.jsonl").read_bytes())
        self.stage = [step for step in story if step.scene == 0]
        self.steps = [step for step in story if step.scene > 0]
        self._replayed_at: dict[str, datetime] = {}
        self.set_stage()

    def set_stage(self) -> None:
        for step in self.stage:
            self.write(step, self.context.now())
            os.utime(self.context.home / step.path, (1, 1))  # A pin counts only if it is older than the worker.

    def write(self, step: Step, moment: datetime) -> None:
        text = self._as_if_now(step, moment)
        if step.path.startswith(LEDGER):
            row = msgspec.json.decode(text)
            with open_ledger(self.context) as ledger:
                places = ", ".join("?" * len(row))
                ledger.execute(f"INSERT OR REPLACE INTO {step.path.removeprefix(LEDGER)} VALUES ({places})", row)
            return
        path = self.context.home / step.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if step.append else "w", encoding="utf-8") as log:
            log.write(text)

    def _as_if_now(self, step: Step, moment: datetime) -> str:
        """A recorded time that comes up again, such as a run's opening, keeps the moment that it was first given."""

        def replayed(recorded: re.Match[str]) -> datetime:
            return self._replayed_at.setdefault(recorded[0], moment)

        text, home = step.text, str(self.context.home)
        if step.path.endswith(".log"):
            text = _CLOCK.sub(lambda old: f"{replayed(old).astimezone():%H:%M:%S}", text)
        text = _TIMESTAMP.sub(lambda old: f"{replayed(old).astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z", text)
        return text.replace(RECORDED_HOME, msgspec.json.encode(home).decode()[1:-1])

    async def play(self) -> None:
        scene = 1
        for step in self.steps:
            await asyncio.sleep(SECONDS_PER_STEP if step.scene == scene else SECONDS_BETWEEN_SCENES)
            scene = step.scene
            self.write(step, self.context.now())

    def close(self) -> None:
        self._folder.cleanup()
