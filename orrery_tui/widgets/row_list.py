"""A list of a few hundred things at most, with a cursor."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from textual.content import Content

from orrery_tui.typeset import BLANK, fit
from orrery_tui.widgets.cursor_list import CursorList
from orrery_tui.widgets.lines import Typesetter

Item = TypeVar("Item")
_WIDEST_NOTICE = 100


class RowList(CursorList, Generic[Item]):
    notice: Typesetter | None = None  # Shown while there are no items.

    def __init__(self, title: str, key: Callable[[Item], Hashable], row: Callable[[Item, int], Content]) -> None:
        super().__init__()
        self.border_title = title
        self._key, self._row = key, row
        self._items: Sequence[Item] = ()

    @property
    def selected(self) -> Item | None:
        return self._items[self.cursor] if self._items else None

    def show(self, items: Sequence[Item]) -> None:
        """On the first line the cursor stays there; elsewhere it stays with its item."""
        kept = self._key(self.selected) if self.cursor and self.selected else None
        self._items = items
        self.set_length(len(items))
        self.move_to(next((number for number, item in enumerate(items) if self._key(item) == kept), 0))

    def line_at(self, position: int) -> Content | None:
        if not self._items and self.notice:
            lines = [BLANK, *self.notice(min(self.room.width - 4, _WIDEST_NOTICE))]
            return lines[position].pad_left(2) if position < len(lines) else None
        if position >= len(self._items):
            return None
        width = self.room.width - 1
        return self.with_cursor(fit(self._row(self._items[position], width), width), position)
