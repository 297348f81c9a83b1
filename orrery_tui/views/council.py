"""Councils, delegations and drafts."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.council import errands, report, votes
from orrery_engine.evidence.wording import Tone
from orrery_engine.jobs.records import JobState
from orrery_tui.actions import COUNCIL, bindings
from orrery_tui.flows import council as flows
from orrery_tui.screens.council import ErrandScreen, answer_lines, round_lines
from orrery_tui.typeset import fit, marked, quiet, remark
from orrery_tui.views.rows import RowsView
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

MOST_ERRANDS = 100
_INVITATION = (
    "**Nobody has been asked yet**\n\n"
    "A council puts the same topics to several vendors' models, read-only, and counts their votes round by round. "
    "Press **n** to convene one.\n\nPress **e** to delegate one question to one host."
)


class CouncilView(RowsView[errands.Progress]):
    BINDINGS = bindings(COUNCIL)
    INVITATION = _INVITATION
    POLL_SECONDS, RESTS_ON_THE_LEDGER = 1, True

    def __init__(self, dashboard: "Dashboard") -> None:
        self._pane, self._rows = Pane(), list[errands.Progress]()
        super().__init__(dashboard, "Council", lambda row: row.errand.id, self._pane)

    def may_have_changed(self) -> bool:
        return any(row.state is JobState.RUNNING for row in self._rows)

    async def load(self) -> None:
        self._rows = await asyncio.to_thread(
            errands.latest, self.context, self.dashboard.wanted().workspace, MOST_ERRANDS
        )
        self.show_rows(self._rows)
        if isinstance(screen := self.app.screen, ErrandScreen):
            screen.follow(next((row.errand for row in self._rows if row.errand.id == screen.errand.id), screen.errand))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.list.selected
        return {"open_inquiry": bool(row), "stop": row is not None and row.state is JobState.RUNNING}.get(action, True)

    def show_selected(self, row: errands.Progress) -> None:
        errand = row.errand
        number = max((answer.round for answer in errand.answers), default=1)
        self._pane.border_title = Content.assemble(
            errand.id, quiet(f" · round {number} of {errand.rounds}" * bool(errand.topics))
        )
        lines = partial(round_lines, reasoning=False) if errand.topics else answer_lines
        is_told = row.reason is None or any(answer.fault == row.reason for answer in errand.answers)

        def with_reason(width: int) -> list[Content]:
            return ([] if is_told else remark("✗", Tone.BAD, row.reason or "", width)) + lines(errand, number, width)

        self._pane.show(with_reason, errand.id)

    @on(RowList.Opened)
    def action_open_inquiry(self) -> None:
        if row := self.list.selected:
            self.app.push_screen(ErrandScreen(row.errand))

    def action_convene(self) -> None:
        self.start_flow(flows.convene)

    def action_delegate(self) -> None:
        self.start_flow(flows.delegate)

    def action_stop(self) -> None:
        if row := self.list.selected:
            self.start_flow(partial(flows.stop, errand=row.errand))

    def row(self, row: errands.Progress, width: int) -> Content:
        errand = row.errand
        outcomes = Content(" ").join(marked(report.OUTCOME_MARKS[each.outcome]) for each in votes.count(errand))
        answer = report.last_answer(errand)
        cells = (
            *self.first_cells(errand.created, errand.workspace, width),
            fit(quiet(errand.kind.value), 10),
            fit(printable(errand.title), width * 3 // 10),
            fit(marked(report.mark_of(row.state)), 11),
            quiet(printable(row.reason)) if row.reason else outcomes or quiet(printable((answer and answer.ran) or "")),
        )
        return Content(" ").join(cells)
