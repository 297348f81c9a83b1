"""A list of a few hundred things at most, with a cursor."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message

from orrery_tui.typeset import fit, quiet
from orrery_tui.widgets.lines import LineView

Item = TypeVar("Item")


class RowList(LineView, Generic[Item]):
    class Moved(Message):
        pass

    class Opened(Message):
        pass

    def __init__(self, title: str, key: Callable[[Item], Hashable], row: Callable[[Item, int], Content]) -> None:
        super().__init__()
        self.border_title = title
        self._key, self._row = key, row
        self._items: Sequence[Item] = ()
        self._cursor = 0

    @property
    def selected(self) -> Item | None:
        return self._items[self._cursor] if self._items else None

    def show(self, items: Sequence[Item]) -> None:
        """On the first line the cursor stays there; elsewhere it stays with its item."""
        kept = self._key(self.selected) if self._cursor and self.selected else None
        self._items, self.virtual_size = items, Size(0, len(items))
        self._move_to(next((number for number, item in enumerate(items) if self._key(item) == kept), 0))

    def action_step(self, lines: int) -> None:
        self._move_to(self._cursor + lines)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and self.scroll_offset.y + offset.y < len(self._items):
            self._move_to(self.scroll_offset.y + offset.y)
            if event.chain > 1:
                self.post_message(self.Opened())

    def line_at(self, position: int) -> Content | None:
        if position >= len(self._items):
            return None
        width = self.room.width - 1
        return self.with_cursor(fit(self._row(self._items[position], width), width), position == self._cursor)

    def _move_to(self, position: int) -> None:
        self._cursor = max(0, min(position, len(self._items) - 1))
        self.border_subtitle = quiet(f"{self._cursor + 1:,} of {len(self._items):,}") if self._items else ""
        self.scroll_to_region(Region(0, self._cursor, 1, 1), animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())
