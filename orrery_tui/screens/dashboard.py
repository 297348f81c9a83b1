"""The main screen: lays out the parts, and passes them what the engine finds."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from msgspec import structs
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer

from orrery_engine.core.bodies import Body
from orrery_engine.core.context import Context
from orrery_engine.core.text import printable
from orrery_engine.evidence.board import Overview, Page, Viewport
from orrery_engine.evidence.lanes import Lane, LaneFilter
from orrery_engine.evidence.pulse import Pulse
from orrery_tui import alarms
from orrery_tui.actions import DASHBOARD, bindings
from orrery_tui.choices import Choices
from orrery_tui.glance import Glance
from orrery_tui.live import Live
from orrery_tui.screens import pages
from orrery_tui.screens.sheet import Sheet
from orrery_tui.widgets.cards import BodyCard
from orrery_tui.widgets.header import Header
from orrery_tui.widgets.notice import Notice
from orrery_tui.widgets.tabs import Tabs
from orrery_tui.widgets.usage import usage_lines

if TYPE_CHECKING:
    from orrery_engine.demo import Demo
    from orrery_tui.flows.base import Desk
    from orrery_tui.run_glance import Runs
    from orrery_tui.views.base import View

RUN_POLL_SECONDS = 0.2
# With nobody working, only "12m ago" goes stale, and then the history plots and the time filter.
TICKS_PER_REDRAW, TICKS_PER_RELOAD = 20, 300


class Dashboard(Screen[None]):
    BINDINGS = bindings(DASHBOARD)
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]

    def __init__(self, context: Context, workspace: Path, *, everywhere: bool = False, demo: "Demo | None" = None):
        super().__init__()
        self.context, self.workspace, self.demo = context, workspace, demo
        self.choices = Choices(everywhere)
        self.live = Live(context, workspace, self)
        self.overview = Overview()
        self.header = Header(demo=demo is not None)
        self.cards = [BodyCard(body) for body in Body]
        self.notice, self.tabs, self.view = Notice(), Tabs(), "lanes"
        self.views: dict[str, View] = {}  # There is none in the first frame.
        self._ticks = 0
        self._desk: Desk | None = None

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.tabs
        yield Horizontal(*self.cards, id="cards")
        yield self.notice

    def on_mount(self) -> None:
        self.header.place = self._place()
        self._show_bodies()
        self.notice.show_loading(self.live.pulse)
        self.call_after_refresh(self._start)

    async def _start(self) -> None:
        """Whatever the first frame can do without."""
        from orrery_tui.views.lanes import LanesView

        self.views["lanes"] = self.lanes = LanesView(self)
        await self.mount(self.lanes, Footer())
        self.call_after_refresh(self.refresh_bindings)  # The footer lists keys only when told that they changed.
        self._run_poll = self.set_interval(RUN_POLL_SECONDS, self.live.look_at_setup, pause=True)
        self.choose(self.choices)
        self.action_reread()
        self.set_interval(1, self._tick)
        if self.demo:
            self.run_worker(self.demo.play())

    def on_unmount(self) -> None:
        self.live.close()
        if self.demo:
            self.demo.close()

    # What Live asks and tells

    def wanted(self) -> LaneFilter:
        return self.choices.as_filter(printable(str(self.workspace)), self.context.now())

    def viewport(self) -> Viewport:
        return self.lanes.list.viewport()

    def show_pulse(self, pulse: Pulse) -> None:
        self.header.pulse = pulse
        self._show_state()

    def show_page(self, page: Page) -> None:
        self.lanes.show_page(page)
        self._show_state()

    def show_overview(self, overview: Overview) -> None:
        self.overview = self.header.overview = overview
        self.lanes.show_overview(overview)
        self._show_bodies()
        self._show_state()

    def show_setup(self, setup: Glance) -> None:
        self.header.setup = setup
        self._show_bodies()

    def show_runs(self, before: "Runs | None") -> None:
        if runs := self.live.runs:
            self.header.questions, self.header.open_runs = runs.questions, sum(row.run.is_open for row in runs.rows)
            (self._run_poll.resume if self.header.open_runs else self._run_poll.pause)()
            if before and alarms.tell_of_runs(self.app, before, runs):
                self._ring()
        if (view := self.views[self.view]).RESTS_ON_THE_LEDGER:
            view.loader.ask()

    def sound_alarm(self, lanes: list[Lane]) -> None:
        alarms.tell_of_lanes(self.app, lanes)
        self._ring()

    def _ring(self) -> None:
        if self.demo is None:
            self.app.bell()

    # Drawing

    def _show_state(self) -> None:
        if self.view != "lanes":
            return
        pulse, was_hidden = self.live.pulse, self.notice.display
        hidden = bool(pulse.failure) or not (self.lanes.list.page.total or self.overview.summary.counts)
        if pulse.failure:
            self.notice.show_failure(pulse.failure)
        elif hidden and self.demo:
            self.notice.show_demo()
        elif hidden and pulse.ready:
            place = None if self.choices.everywhere else self.header.place
            self.notice.show_empty(self.context, pulse, place, self.overview.everywhere)
        elif hidden:
            self.notice.show_loading(pulse)
        if hidden != was_hidden:  # Not a class on the screen, which would have every widget restyled.
            self.notice.display, self.lanes.display = hidden, not hidden
        if was_hidden and not hidden and self.focused is None:
            self.set_focus(self.lanes.list)  # At once, or the list would be painted twice.

    def _show_bodies(self) -> None:
        now = self.context.now()
        for card in self.cards:
            card.show(self.overview.summary, self.live.pins_of(card.body), now)
        if self.views:
            self.lanes.orrery.show(self.overview.summary, now)

    def _tick(self) -> None:
        self._ticks += 1
        # A job's progress and its crash change nothing in the ledger.
        self.live.look_at_setup(anyway=any(row.job for row in self.live.runs.rows) if self.live.runs else False)
        working = self.overview.summary.working
        if self._ticks % TICKS_PER_RELOAD == 0 or not all(lane.is_working(self.context.now()) for lane in working):
            self.live.reload()
        elif working or self._ticks % TICKS_PER_REDRAW == 0:
            self._show_bodies()

    def _place(self) -> str:
        return "all workspaces" if self.choices.everywhere else printable(self.context.abbreviate(self.workspace))

    # Choices and actions

    def choose(self, choices: Choices) -> None:
        if not self.views:
            return
        if choices.everywhere != self.choices.everywhere:
            self.live.overview.ask()
            self.live.look_at_setup(anyway=True)
            self.views[self.view].loader.ask()
        self.choices = choices
        self.header.place = self._place()
        self.lanes.show_choices(choices)
        self.live.page.ask()

    def on_body_card_clicked(self, message: BodyCard.Clicked) -> None:
        self.choose(structs.replace(self.choices, body=None if self.choices.body is message.body else message.body))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "toggle_scope" or self.view not in ("accounts", "memory")

    async def action_view(self, name: str) -> None:
        if name == self.view or not self.views:
            return
        if name not in self.views:
            self.views[name] = resolve_name(f"orrery_tui.views.{name}:{name.title()}View")(self)
            await self.mount(self.views[name], after=self.notice)
        self.view = self.tabs.view = name
        self.query_one("#cards").set_class(name not in ("lanes", "runs"), "-aside")
        for each, view in self.views.items():
            view.display = each == name != "lanes"  # The notice stands in for the lanes until there are some.
        self.notice.display = name == "lanes"
        self.set_focus(None if name == "lanes" else self.views[name].list)
        self._show_state()
        self.views[name].loader.ask()
        self.refresh_bindings()

    def action_toggle_scope(self) -> None:
        self.choose(structs.replace(self.choices, everywhere=not self.choices.everywhere))

    def action_usage(self) -> None:
        self.app.push_screen(Sheet("Tokens and time", partial(usage_lines, self.overview.summary)))

    def action_problems(self) -> None:
        lines = partial(pages.problem_lines, self.context, self.overview.problems)
        self.app.push_screen(Sheet("What could not be read", lines))

    def action_help(self) -> None:
        self.app.push_screen(Sheet("Help", pages.help_lines))

    def action_setup(self, name: str) -> None:
        from orrery_tui.flows.registry import FLOWS

        self.start_flow(FLOWS[name])

    def start_flow(self, flow: Callable[["Desk"], Awaitable[object]]) -> None:
        from orrery_tui.flows.base import Desk

        if self.demo:
            self.notify("Leave the demo first, with D.")
        elif not any(worker.group == "setup" and not worker.is_finished for worker in self.workers):
            self._desk = self._desk or Desk(self.app, self.context, self.workspace)
            self.run_worker(self._desk.run(flow), group="setup")

    def action_reread(self) -> None:
        self.run_worker(self.live.run(), name="live", group="live", exclusive=True)
