"""The main screen: lays out the parts, and passes them what the engine finds."""

import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from msgspec import structs
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from orrery_engine.core.bodies import Body
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import printable
from orrery_engine.evidence import wording
from orrery_engine.evidence.board import Overview, Page, Viewport
from orrery_engine.evidence.lanes import Lane, LaneFilter
from orrery_engine.evidence.names import accept_name, name_in_question
from orrery_engine.evidence.proof import Proof
from orrery_engine.evidence.pulse import Pulse
from orrery_tui import alarms
from orrery_tui.actions import APPLY, DASHBOARD, DECLINE, bindings
from orrery_tui.choices import Choices
from orrery_tui.glance import Glance
from orrery_tui.live import Live
from orrery_tui.screens import pages
from orrery_tui.screens.sheet import Sheet
from orrery_tui.widgets.cards import BodyCard
from orrery_tui.widgets.header import Header
from orrery_tui.widgets.lane_list import LaneList
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.notice import Notice
from orrery_tui.widgets.orrery import Orrery
from orrery_tui.widgets.proof_pane import ProofPane
from orrery_tui.widgets.sol_pane import SolPane
from orrery_tui.widgets.tabs import Tabs
from orrery_tui.widgets.usage import usage_lines

if TYPE_CHECKING:
    from textual.widgets import Input

    from orrery_engine.demo import Demo
    from orrery_tui.flows.base import Desk
    from orrery_tui.run_glance import Runs

_ONLY_FOR_LANES = ("open", "copy_id", "accept_name", "search", "cycle", "clear")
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
        self.proof: Proof | None = None
        self.header = Header(demo=demo is not None)
        self.cards = [BodyCard(body) for body in Body]
        self.lanes, self.notice = LaneList(), Notice()
        self.proof_pane, self.sol_pane = ProofPane(), SolPane()
        self.orrery, self.usage = Orrery(), Pane(id="usage")
        self.search: Input | None = None
        self.tabs, self.view = Tabs(), "lanes"
        self.views: dict[str, Any] = {}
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
        self.usage.border_title, self.usage.can_focus = "Tokens and time", False
        work = Vertical(self.lanes, Horizontal(self.proof_pane, self.sol_pane, classes="panes"))
        await self.mount(Horizontal(work, Vertical(self.orrery, self.usage, id="side"), id="work"), Footer())
        self.call_after_refresh(self.refresh_bindings)  # The footer lists keys only when told that they changed.
        self._run_poll = self.set_interval(RUN_POLL_SECONDS, self.live.look_at_setup, pause=True)
        self._choose(self.choices)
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
        return self.lanes.viewport()

    def show_pulse(self, pulse: Pulse) -> None:
        self.header.pulse = pulse
        self._show_state()

    def show_page(self, page: Page) -> None:
        placeholder = "No lane fits. Press esc to clear the filters."
        self.lanes.show(page, self.context.now(), with_project=self.choices.everywhere, placeholder=placeholder)
        self._show_state()

    def show_overview(self, overview: Overview) -> None:
        self.overview = self.header.overview = overview
        self.usage.show(partial(usage_lines, overview.summary))
        self._show_bodies()
        self._show_selected()
        self._show_state()

    def show_setup(self, setup: Glance) -> None:
        self.header.setup = setup
        self._show_bodies()

    def show_runs(self, before: "Runs | None") -> None:
        if runs := self.live.runs:
            self.header.questions, self.header.open_runs = runs.questions, sum(row.run.is_open for row in runs.rows)
            (self._run_poll.resume if self.header.open_runs else self._run_poll.pause)()
            if before:
                alarms.tell_of_runs(self.app, before, runs)
        if self.view in ("runs", "council"):  # The others do not rest on the ledger.
            self.views[self.view].show()

    def sound_alarm(self, lanes: list[Lane]) -> None:
        alarms.tell_of_lanes(self.app, lanes)
        if self.demo is None:
            self.app.bell()

    # Drawing

    def _show_state(self) -> None:
        if self.view != "lanes":
            return
        pulse, was_hidden = self.live.pulse, self.notice.display
        hidden = bool(pulse.failure) or not (self.lanes.page.total or self.overview.summary.counts)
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
            self.notice.display, self.query_one("#work").display = hidden, not hidden
        if was_hidden and not hidden and self.focused is None:
            self.lanes.focus()

    def _show_bodies(self) -> None:
        now = self.context.now()
        for card in self.cards:
            card.show(self.overview.summary, self.live.pins_of(card.body), now)
        self.orrery.show(self.overview.summary, now)

    @on(LaneList.Moved)
    def _show_selected(self) -> None:
        lane, board = self.lanes.selected, self.live.board
        # Two lookups by key. If the index has just gone, the next pulse says so.
        with suppress(sqlite3.Error, ValueError):
            self.proof = board.proof(lane) if lane and board else None
            self.proof_pane.show_proof(self.proof, working=lane is not None and lane.is_working(self.context.now()))
            review = board and board.review_for(lane, self.overview.summary.latest.get(Body.SOL))
            if review and board and (proof := board.proof(review[0])):
                self.sol_pane.show_review(review[0], proof, review[1], self.context.now())
            else:
                self.sol_pane.show_none()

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

    def _choose(self, choices: Choices) -> None:
        if choices.everywhere != self.choices.everywhere:
            self.live.overview.ask()
            self.live.look_at_setup(anyway=True)
        self.choices = choices
        self.header.place = self._place()
        filters = "".join(f" · {printable(label)}" for label in choices.labels())
        self.lanes.border_title = Content.assemble("Lanes", (filters, "$text-warning"))
        self.lanes.rewind()
        self.live.page.ask()

    # Messages from the parts

    def on_lane_list_needs_page(self) -> None:
        self.live.page.ask()

    def on_body_card_clicked(self, message: BodyCard.Clicked) -> None:
        self._choose(structs.replace(self.choices, body=None if self.choices.body is message.body else message.body))

    def on_input_changed(self, message: "Input.Changed") -> None:
        self._choose(structs.replace(self.choices, search=message.value))

    def on_input_submitted(self, message: "Input.Submitted") -> None:
        message.input.display = False
        self.lanes.focus()

    # Actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "toggle_scope":
            return self.view not in ("accounts", "memory")
        return self.view == "lanes" or action not in _ONLY_FOR_LANES

    async def action_view(self, name: str) -> None:
        if name == self.view or not self.query("#work"):  # There is none in the first frame.
            return
        if name != "lanes" and name not in self.views:
            self.views[name] = resolve_name(f"orrery_tui.views.{name}:{name.title()}View")(self)
            await self.mount(self.views[name], after=self.notice)
        self.view = self.tabs.view = name
        self.query_one("#cards").set_class(name not in ("lanes", "runs"), "-aside")
        for each, view in self.views.items():
            view.display = each == name
        self.notice.display, self.query_one("#work").display = name == "lanes", False
        if name == "lanes":
            self.set_focus(None)
            self._show_state()
        else:
            self.views[name].show()
            self.set_focus(self.views[name].list)
        self.refresh_bindings()

    @on(LaneList.Opened)
    def action_open(self) -> None:
        if self.proof and (worker := self.proof.observed):
            title = " · ".join(filter(None, (wording.who(worker.role), printable(worker.title or ""))))
            self.app.push_screen(Sheet(title, partial(pages.lane_lines, self.context, self.proof, worker)))

    def action_copy_id(self) -> None:
        if self.proof:
            self.app.copy_to_clipboard(printable(self.proof.id))
            self.notify(printable(self.proof.id), title="Copied", markup=False)

    def action_accept_name(self) -> None:
        proof = self.proof
        if proof is None or (names := name_in_question(proof)) is None:
            self.notify("No server answered this lane under another name than its pin.")
            return

        def accept(agreed: object) -> None:
            try:
                if agreed:
                    from orrery_engine.setup.surface import require_approved

                    require_approved(self.context)
                    accept_name(self.context, proof)
            except (OrreryError, OSError) as error:
                self.notify(printable(explain(error)), severity="error", markup=False)

        lines = partial(pages.acceptance_lines, proof.host or "", *names)
        self.app.push_screen(Sheet("Accept the server's name?", lines, APPLY, DECLINE), accept)

    async def action_search(self) -> None:
        if self.search is None:
            from orrery_tui.widgets.search import SearchBox

            self.search = SearchBox()
            await self.mount(self.search, before=self.notice)
        self.search.display = True
        self.set_focus(self.search)

    def action_cycle(self, name: str) -> None:
        self._choose(self.choices.cycled(name))

    def action_toggle_scope(self) -> None:
        self._choose(structs.replace(self.choices, everywhere=not self.choices.everywhere))

    def action_clear(self) -> None:
        if self.search:
            self.search.value, self.search.display = "", False
        self._choose(Choices(self.choices.everywhere))
        self.lanes.focus()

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
