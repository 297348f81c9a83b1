"""A list of a few hundred things at most, with a cursor."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from textual.content import Content

from orrery_tui.typeset import fit
from orrery_tui.widgets.cursor_list import CursorList

Item = TypeVar("Item")


class RowList(CursorList, Generic[Item]):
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
        if position >= len(self._items):
            return None
        width = self.room.width - 1
        return self.with_cursor(fit(self._row(self._items[position], width), width), position)
