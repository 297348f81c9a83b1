"""One run in full, a page for each kind of evidence. It stays live."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Footer, Static

from orrery_engine.core.context import Context
from orrery_engine.core.text import printable
from orrery_engine.runs import wording
from orrery_tui.actions import CLOSE, TURN
from orrery_tui.run_glance import RunRow, Runs
from orrery_tui.screens.run_pages import PAGES, gate_strip
from orrery_tui.screens.sheet import Step
from orrery_tui.themes import colour_of
from orrery_tui.typeset import marked, page_titles, quiet
from orrery_tui.widgets.lines import Pane


class RunScreen(Step):
    def __init__(self, context: Context, row: RunRow) -> None:
        super().__init__((*TURN, CLOSE))
        self.add_class("-whole")
        self._where, self._row, self._page = context, row, 0
        self._heading, self._pane = Static(), Pane()

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._pane
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._show()

    def follow(self, runs: Runs) -> None:
        row = next((row for row in runs.rows if row.run.id == self._row.run.id), self._row)
        if row != self._row:
            self._row = row
            self._show()

    def action_turn(self, pages: int) -> None:
        self._page = (self._page + pages) % len(PAGES)
        self._show()

    def _show(self) -> None:
        run, current = self._row.run, list(PAGES)[self._page]
        name = Content.styled(run.body.title(), f"bold {colour_of(run.body)}")
        first = Content("  ").join(
            [marked(wording.mark_of(run)), name, Content.styled(printable(run.spec.title), "bold")]
        )
        second = gate_strip(run, named=True) + quiet(printable(f"  {run.id} · round {run.round}  {run.setback or ''}"))
        self._heading.update(first + "\n" + second)
        self._pane.border_title = page_titles(PAGES, current)
        self._pane.show(partial(PAGES[current], self._where, run), current)
