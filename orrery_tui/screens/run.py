"""One run in full, a page for each kind of evidence. It stays live."""

from functools import partial

from textual.content import Content

from orrery_engine.core.context import Context
from orrery_engine.core.text import printable
from orrery_engine.runs import wording
from orrery_tui.run_glance import RunRow, Runs
from orrery_tui.screens.run_pages import PAGES, gate_strip
from orrery_tui.screens.sheet import Paged
from orrery_tui.themes import colour_of
from orrery_tui.typeset import marked, page_titles, quiet


class RunScreen(Paged):
    def __init__(self, context: Context, row: RunRow) -> None:
        super().__init__()
        self._where, self._row, self._page = context, row, 0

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
            [
                marked(wording.mark_of(run, waits=self._row.waits)),
                name,
                Content.styled(printable(run.spec.title), "bold"),
            ]
        )
        second = gate_strip(run, named=True) + quiet(printable(f"  {run.id} · round {run.round}  {run.setback or ''}"))
        self.heading.update(first + "\n" + second)
        self.pane.border_title = page_titles(PAGES, current)
        self.pane.show(partial(PAGES[current], self._where, run), current)
