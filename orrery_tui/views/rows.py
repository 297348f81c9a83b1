"""A view that is a list, with panes about the selected row below it."""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from orrery_engine.evidence.wording import Tone, when
from orrery_tui.typeset import fit, project_cell, prose, quiet, remark, wrap
from orrery_tui.views.base import View
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

Item = TypeVar("Item")


class RowsView(View, Generic[Item]):
    INVITATION: ClassVar[str] = ""  # In place of the rows, while there are none.

    def __init__(self, dashboard: "Dashboard", title: str, key: Callable[[Item], Hashable], *panes: Pane) -> None:
        super().__init__(dashboard)
        self.list: RowList[Item] = RowList(title, key, self.row)
        self.list.notice = partial(wrap, quiet("Reading…"))
        self._panes = Horizontal(*panes, classes="panes")
        self._panes.display = False

    def compose(self) -> ComposeResult:
        yield self.list
        yield self._panes

    def row(self, item: Item, width: int) -> Content:
        raise NotImplementedError

    def show_selected(self, item: Item) -> None:
        raise NotImplementedError

    def show_rows(self, items: Sequence[Item]) -> None:
        self.list.notice = partial(prose, self.INVITATION)
        self.list.show(items)

    def show_failure(self, failure: str) -> None:
        self.list.notice = partial(remark, "✗", Tone.BAD, failure)
        self.list.show([])

    @on(RowList.Moved)
    def _follow_the_cursor(self) -> None:
        self.refresh_bindings()  # Only what can be done to this row is offered.
        self._panes.display = self.list.selected is not None
        if (item := self.list.selected) is not None:
            self.show_selected(item)

    def first_cells(self, moment: datetime, workspace: str, width: int) -> Sequence[Content]:
        """When, and among several workspaces, where."""
        time = fit(quiet(when(moment, self.context.now())), 6)
        return [time, project_cell(workspace, width)] if self.dashboard.choices.everywhere else [time]
