"""A sheet on which one of several rows is chosen. It answers with that row's number."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.geometry import Region

from orrery_tui.actions import BACK, CHOOSE, MOVE
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, fit, wrap


class Menu(Sheet):
    def __init__(
        self,
        title: str,
        heading: Content,
        rows: Sequence[Content],
        details: Sequence[Sequence[Content]] = (),
        cursor: int = 0,
    ) -> None:
        super().__init__(title, self._lines, CHOOSE, BACK, *MOVE)  # Or enter would overtake the arrows.
        self._heading, self._rows, self._details, self._cursor = heading, rows, details, cursor
        self._first_row = 0

    def action_choose(self) -> None:
        self.action_answer(self._cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self.pane) if event.widget is self.pane else None
        if offset and 0 <= (row := offset.y + self.pane.scroll_offset.y - self._first_row) < len(self._rows):
            self.action_step(row - self._cursor)
            if event.chain > 1:
                self.action_choose()

    def action_edge(self, direction: int) -> None:
        self.action_step(direction * len(self._rows))

    action_page = action_edge

    def action_step(self, rows: int) -> None:
        self._cursor = max(0, min(self._cursor + rows, len(self._rows) - 1))
        self.show(self._lines)
        if self.pane.max_scroll_y:
            row = self._first_row + self._cursor
            shown = Region(0, row, 1, 1) if self._cursor else Region(0, 0, 1, row + 1)
            self.pane.scroll_to_region(shown, animate=False, immediate=True, force=True)

    def _lines(self, width: int) -> list[Content]:
        lines = wrap(self._heading, width)
        self._first_row = len(lines)
        for number, row in enumerate(self._rows):
            chosen = Content.assemble(("▌", "$primary"), fit(row, width - 1)).stylize_before("on $primary 22%")
            lines.append(chosen if number == self._cursor else " " + fit(row, width - 1))
        if self._details:
            details = [[line for paragraph in each for line in wrap(paragraph, width)] for each in self._details]
            detail = details[self._cursor]
            # Room for the longest, so that the sheet does not jump as the cursor moves.
            lines += [BLANK, *detail, *[BLANK] * (max(map(len, details)) - len(detail))]
        return lines
