"""The search line."""

from textual.widgets import Input

from orrery_tui.actions import SEARCHING, bindings


class SearchBox(Input):
    BINDINGS = bindings(SEARCHING)

    def __init__(self) -> None:
        super().__init__(placeholder="Search titles, roles, models, ids and folders", compact=True, max_length=200)
        self.cursor_blink = False
