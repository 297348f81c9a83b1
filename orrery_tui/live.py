"""Keeps the dashboard's data fresh, without ever making a key wait for a query."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Protocol

import msgspec

from orrery_engine.core.bodies import Body
from orrery_engine.core.context import Context
from orrery_engine.core.errors import explain
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.board import Board, Overview, Page, Viewport
from orrery_engine.evidence.feed import pulses
from orrery_engine.evidence.index.store import discard, is_damage
from orrery_engine.evidence.lanes import Lane, LaneFilter
from orrery_engine.evidence.pulse import Pulse
from orrery_tui.glance import Glance, glance_at_setup, setup_stamp

if TYPE_CHECKING:
    from orrery_tui.run_glance import Runs

# Hosts write a worker's files one after another, so a lane can look wrong for an instant.
ALARM_DELAY_SECONDS = 0.5
FIRST_PASS_REDRAW_SECONDS = 0.5


class Viewer(Protocol):
    def wanted(self) -> LaneFilter: ...
    def viewport(self) -> Viewport: ...
    def show_pulse(self, pulse: Pulse) -> None: ...
    def show_page(self, page: Page) -> None: ...
    def show_overview(self, overview: Overview) -> None: ...
    def show_setup(self, setup: Glance) -> None: ...
    def show_runs(self, before: "Runs | None") -> None: ...
    def sound_alarm(self, lanes: list[Lane]) -> None: ...


class Refresher:
    """Runs one query at a time, then rests `rest` times as long. Requests that come meanwhile merge into one."""

    def __init__(self, work: Callable[[], Awaitable[None]], rest: float = 0) -> None:
        self._work, self._rest = work, rest
        self._asked = asyncio.Event()
        self._busy = False

    @property
    def is_idle(self) -> bool:
        return not self._busy and not self._asked.is_set()

    def ask(self) -> None:
        self._asked.set()

    async def serve(self) -> NoReturn:
        while True:
            await self._asked.wait()
            self._asked.clear()
            self._busy, started = True, time.monotonic()
            try:
                await self._work()
            finally:
                self._busy = False
            await asyncio.sleep(min(1, (time.monotonic() - started) * self._rest))


def _glance_at_runs(context: Context, wanted: LaneFilter) -> "Runs":
    from orrery_tui.run_glance import glance_at_runs  # In a thread, so that no key waits for the import.

    return glance_at_runs(context, wanted.workspace)


class Live:
    def __init__(self, context: Context, workspace: Path, viewer: Viewer) -> None:
        self._context, self._workspace, self._viewer = context, workspace, viewer
        self.board: Board | None = None
        self.pulse = Pulse()
        self.page = Refresher(self._load_page)
        self.overview = Refresher(self._load_overview, rest=3)
        self._alarms = Refresher(self._load_alarms)
        self.setup = Glance()
        self.runs: Runs | None = None  # Until there is a ledger.
        self._setup = Refresher(self._load_setup)
        self._setup_stamp: object = None
        self._alarmed_until = self._reloaded_at = 0.0

    @property
    def is_idle(self) -> bool:
        return bool(self.pulse.failure) or (
            self.pulse.ready and all(each.is_idle for each in (self.page, self.overview, self._setup))
        )

    def pins_of(self, body: Body) -> dict[str, Pin]:
        """By host. The follower may not yet have noticed an uninstall."""
        in_files = {host: pin for host, pin in self.pulse.pins.get(body, {}).items() if Path(pin.source or "").exists()}
        return in_files or self.setup.pins.get(body, {})

    def reload(self) -> None:
        self.page.ask()
        self.overview.ask()

    def look_at_setup(self, *, anyway: bool = False) -> None:
        if (stamp := setup_stamp(self._context)) != self._setup_stamp or (anyway and stamp):
            self._setup_stamp = stamp
            self._setup.ask()

    async def run(self) -> None:
        """Until it is cancelled or fails. A damaged index is rebuilt, once."""
        for last_try in (False, True):
            try:
                await self._follow()
                return
            except ExceptionGroup as errors:
                error, index = errors.exceptions[0], self.pulse.index
                if last_try or index is None or not is_damage(error):
                    self._take(Pulse(failure=explain(error)))
                    return
                discard(Path(index))

    async def _follow(self) -> None:
        self._take(Pulse())
        self.look_at_setup()
        async with asyncio.TaskGroup() as group:
            servers = [
                group.create_task(each.serve()) for each in (self.page, self.overview, self._alarms, self._setup)
            ]
            async with aclosing(pulses(self._context, self._workspace)) as stream:
                async for pulse in stream:
                    self._take(pulse)
            for server in servers:
                server.cancel()

    def close(self) -> None:
        if self.board:
            self.board.close()
            self.board = None

    def _take(self, pulse: Pulse) -> None:
        if (pulse.index, pulse.generation) != (self.pulse.index, self.pulse.generation):
            self.close()
            self.board = Board(pulse.index) if pulse.index else None
        if self.pulse.ready:
            self._alarms.ask()
        else:  # What the first pass finds is history, not news.
            self._alarmed_until = time.time()
        self.pulse = pulse
        # During the first pass, redrawing for every batch of logs would crowd out the keys.
        if pulse.ready or time.monotonic() - self._reloaded_at > FIRST_PASS_REDRAW_SECONDS:
            self._reloaded_at = time.monotonic() if pulse.logs_read else 0.0
            self.reload()
        self._viewer.show_pulse(pulse)

    async def _load_page(self) -> None:
        if board := self.board:
            wanted = self._viewer.wanted()
            page = await asyncio.to_thread(board.page, wanted, self._viewer.viewport())
            if msgspec.structs.replace(self._viewer.wanted(), since=wanted.since) == wanted:
                self._viewer.show_page(page)

    async def _load_overview(self) -> None:
        if board := self.board:
            workspace = self._viewer.wanted().workspace
            self._viewer.show_overview(await asyncio.to_thread(board.overview, workspace, self._context.now()))

    async def _load_setup(self) -> None:
        self.setup = await asyncio.to_thread(glance_at_setup, self._context, self._workspace)
        self._viewer.show_setup(self.setup)
        before, self.runs = self.runs, await asyncio.to_thread(_glance_at_runs, self._context, self._viewer.wanted())
        self._viewer.show_runs(before)

    async def _load_alarms(self) -> None:
        until = time.time()
        await asyncio.sleep(ALARM_DELAY_SECONDS)
        if (board := self.board) and self.pulse.ready:
            after, self._alarmed_until = self._alarmed_until, until
            if lanes := await asyncio.to_thread(board.gone_wrong, self._viewer.wanted().workspace, after, until):
                self._viewer.sound_alarm(lanes)
