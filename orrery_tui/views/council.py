"""Councils, delegations and drafts."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import printable
from orrery_engine.council import errands, report, votes
from orrery_engine.evidence.wording import Tone, when
from orrery_engine.jobs.records import JobState
from orrery_tui.actions import COUNCIL, bindings
from orrery_tui.flows import council as flows
from orrery_tui.screens.council import ErrandScreen, answer_lines, round_lines
from orrery_tui.screens.setup_pages import remark
from orrery_tui.typeset import fit, marked, prose, quiet
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

MOST_ERRANDS = 100
_INVITATION = (
    "A council puts the same topics to several vendors' models, read-only, and counts their votes round by round. "
    "Press **n** to convene one.\n\nPress **e** to delegate one question to one host."
)


class CouncilView(Vertical):
    BINDINGS = bindings(COUNCIL)

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__(classes="view")
        self._dashboard, self._rows = dashboard, list[errands.Progress]()
        self.list: RowList[errands.Progress] = RowList("Council", lambda row: row.errand.id, self._row)
        self._pane = Pane()

    def compose(self) -> ComposeResult:
        yield self.list
        yield Horizontal(self._pane, classes="panes")

    def on_mount(self) -> None:
        self.set_interval(1, self._follow_work)

    def show(self) -> None:
        self.run_worker(self._load(), group="council", exclusive=True)

    def _follow_work(self) -> None:
        if self.display and any(row.state is JobState.RUNNING for row in self._rows):
            self.show()

    async def _load(self) -> None:
        try:
            self._rows = await asyncio.to_thread(
                errands.latest, self._dashboard.context, self._dashboard.wanted().workspace, MOST_ERRANDS
            )
        except (OrreryError, OSError) as error:
            self._pane.show(partial(remark, "✗", Tone.BAD, explain(error)))
            return
        self.list.show(self._rows)
        if isinstance(screen := self.app.screen, ErrandScreen):
            screen.follow(next((row.errand for row in self._rows if row.errand.id == screen.errand.id), screen.errand))

    @on(RowList.Moved)
    def _show_selected(self) -> None:
        if (row := self.list.selected) is None:
            self._pane.border_title = "Nobody has been asked yet"
            self._pane.show(partial(prose, _INVITATION))
            return
        errand = row.errand
        number = max((answer.round for answer in errand.answers), default=1)
        self._pane.border_title = Content.assemble(
            errand.id, quiet(f" · round {number} of {errand.rounds}" * bool(errand.topics))
        )
        lines = partial(round_lines, reasoning=False) if errand.topics else answer_lines
        self._pane.show(partial(lines, errand, number), errand.id)

    @on(RowList.Opened)
    def action_open_inquiry(self) -> None:
        if row := self.list.selected:
            self.app.push_screen(ErrandScreen(row.errand))

    def action_convene(self) -> None:
        self._dashboard.start_flow(flows.convene)

    def action_delegate(self) -> None:
        self._dashboard.start_flow(flows.delegate)

    def action_stop(self) -> None:
        if (row := self.list.selected) and row.state is JobState.RUNNING:
            self._dashboard.start_flow(partial(flows.stop, errand=row.errand))
        else:
            self.notify("It is not at work, so there is nothing to stop.")

    def _row(self, row: errands.Progress, width: int) -> Content:
        errand = row.errand
        outcomes = Content(" ").join(marked(report.OUTCOME_MARKS[each.outcome]) for each in votes.count(errand))
        answer = report.last_answer(errand)
        cells = (
            fit(quiet(when(errand.created, self._dashboard.context.now())), 6),
            fit(quiet(errand.kind.value), 10),
            fit(printable(errand.title), width * 3 // 10),
            fit(marked(report.mark_of(row.state)), 11),
            quiet(printable(row.reason)) if row.reason else outcomes or quiet(printable((answer and answer.ran) or "")),
        )
        return Content(" ").join(cells)
