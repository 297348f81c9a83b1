"""The search line."""

from textual.widgets import Input


class SearchBox(Input):
    def __init__(self) -> None:
        super().__init__(placeholder="Search titles, roles, models, ids and folders", compact=True, max_length=200)
        self.cursor_blink = False
