"""The lanes, with the proof and Sol's verdict on the one that is selected."""

import sqlite3
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from orrery_engine.core.bodies import Body
from orrery_engine.core.text import printable
from orrery_engine.evidence import wording
from orrery_engine.evidence.board import Overview, Page
from orrery_engine.evidence.names import name_in_question
from orrery_engine.evidence.proof import Proof
from orrery_tui.actions import OF_VIEW, bindings
from orrery_tui.choices import Choices
from orrery_tui.screens import pages
from orrery_tui.screens.sheet import Sheet
from orrery_tui.views.base import View
from orrery_tui.widgets.lane_list import LaneList
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.orrery import Orrery
from orrery_tui.widgets.proof_pane import ProofPane
from orrery_tui.widgets.sol_pane import SolPane
from orrery_tui.widgets.usage import usage_lines

if TYPE_CHECKING:
    from textual.widgets import Input

    from orrery_tui.screens.dashboard import Dashboard


class LanesView(View):
    BINDINGS = bindings(OF_VIEW["lanes"])

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__(dashboard)
        self.list: LaneList = LaneList()
        self.proof: Proof | None = None
        self.orrery = Orrery()
        self._proof_pane, self._sol_pane, self._usage = ProofPane(), SolPane(), Pane(id="usage")
        self._usage.border_title, self._usage.can_focus = "Tokens and time", False
        self._search: Input | None = None

    def compose(self) -> ComposeResult:
        work = Vertical(self.list, Horizontal(self._proof_pane, self._sol_pane, classes="panes"))
        yield Horizontal(work, Vertical(self.orrery, self._usage, id="side"))

    async def load(self) -> None:
        self.dashboard.live.page.ask()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self._search and self._search.has_focus)

    def show_choices(self, choices: Choices) -> None:
        filters = "".join(f" · {printable(label)}" for label in choices.labels())
        self.list.border_title = Content.assemble("Lanes", (filters, "$text-warning"))
        self.list.rewind()

    def show_page(self, page: Page) -> None:
        placeholder = "No lane fits. Press esc to clear the filters."
        self.list.show(
            page, self.context.now(), with_project=self.dashboard.choices.everywhere, placeholder=placeholder
        )

    def show_overview(self, overview: Overview) -> None:
        self._usage.show(partial(usage_lines, overview.summary))
        self._show_selected()

    @on(LaneList.Moved)
    def _show_selected(self) -> None:
        lane, board, now = self.list.selected, self.dashboard.live.board, self.context.now()
        # Two lookups by key. If the index has just gone, the next pulse says so.
        with suppress(sqlite3.Error, ValueError):
            self.proof = board.proof(lane) if lane and board else None
            self._proof_pane.show_proof(self.proof, working=lane is not None and lane.is_working(now))
            review = board and board.review_for(lane, self.dashboard.overview.summary.latest.get(Body.SOL))
            if review and board and (proof := board.proof(review[0])):
                self._sol_pane.show_review(review[0], proof, review[1], now)
            else:
                self._sol_pane.show_none()

    def on_lane_list_needs_page(self) -> None:
        self.dashboard.live.page.ask()

    def on_input_changed(self, message: "Input.Changed") -> None:
        self.dashboard.choose(structs.replace(self.dashboard.choices, search=message.value))

    def on_input_submitted(self, message: "Input.Submitted") -> None:
        message.input.display = False
        self.list.focus()

    def on_search_box_cancelled(self) -> None:
        self.action_clear()

    @on(LaneList.Opened)
    def action_open(self) -> None:
        if self.proof and (worker := self.proof.observed):
            title = " · ".join(filter(None, (wording.who(worker.role), printable(worker.title or ""))))
            self.app.push_screen(Sheet(title, partial(pages.lane_lines, self.context, self.proof, worker)))

    def action_copy_id(self) -> None:
        if self.proof:
            self.copy_text(self.proof.id)

    def action_accept_name(self) -> None:
        from orrery_tui.flows.names import accept

        if self.proof and (names := name_in_question(self.proof)):
            self.start_flow(partial(accept, proof=self.proof, names=names))
        else:
            self.notify("No server answered this lane under another name than its pin.")

    async def action_search(self) -> None:
        if self._search is None:
            from orrery_tui.widgets.search import SearchBox

            self._search = SearchBox()
            await self.mount(self._search, before=0)
        self._search.display = True
        self.screen.set_focus(self._search)

    def action_cycle(self, name: str) -> None:
        self.dashboard.choose(self.dashboard.choices.cycled(name))

    def action_clear(self) -> None:
        if self._search:
            self._search.value, self._search.display = "", False
        self.dashboard.choose(Choices(self.dashboard.choices.everywhere))
        self.list.focus()
