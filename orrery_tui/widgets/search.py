"""The search line."""

from textual.message import Message
from textual.widgets import Input

from orrery_tui.actions import SEARCHING, bindings


class SearchBox(Input):
    BINDINGS = bindings(SEARCHING)

    class Cancelled(Message):
        pass

    def __init__(self) -> None:
        super().__init__(placeholder="Search titles, roles, models, ids and folders", compact=True, max_length=200)
        self.cursor_blink = False

    def action_cancel(self) -> None:
        self.post_message(self.Cancelled())
