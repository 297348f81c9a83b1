"""The accounts and the sandboxes."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from orrery_engine.accounts import listing
from orrery_engine.accounts.listing import AccountRow, SandboxRow
from orrery_engine.accounts.store import ORIGIN
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Mark, Tone
from orrery_engine.hosts import HOSTS
from orrery_tui.actions import ACCOUNTS, bindings
from orrery_tui.flows import accounts as flows
from orrery_tui.flows.base import Desk
from orrery_tui.screens.setup_pages import remark
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, fit, labelled, marked, quiet, wrap
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

Row = AccountRow | SandboxRow
_IN_USE = Mark("●", "in use", Tone.GOOD)
_INVITATION = (
    ("account", "Another login for a host. Conversations, roles and settings carry across."),
    ("sandbox", "Settings and variables of its own. It can keep conversations and memory apart."),
)


class AccountsView(Vertical):
    BINDINGS = bindings(ACCOUNTS)

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__(classes="view")
        self._dashboard, self._only_origin, self._failure = dashboard, True, ""
        self.list: RowList[Row] = RowList("Accounts and sandboxes", lambda row: row.folder, self._row)
        self._details = Pane(classes="main")

    def compose(self) -> ComposeResult:
        yield self.list
        yield Horizontal(self._details, classes="panes")

    def show(self) -> None:
        context = self._dashboard.context
        try:
            rows: list[Row] = [*listing.accounts(context), *listing.sandboxes(context)]
            self._failure = ""
        except (OrreryError, OSError) as error:
            rows, self._failure = [], explain(error)
        self._only_origin = all(row.name == ORIGIN for row in rows)
        self.list.show(rows)

    @on(RowList.Moved)
    def _show_selected(self) -> None:
        if (row := self.list.selected) is None:
            self._details.border_title = "They cannot be read"
            self._details.show(partial(remark, "✗", Tone.BAD, self._failure))
        elif self._only_origin:
            self._details.border_title = "Only your own logins so far"
            self._details.show(_invitation_lines)
        else:
            self._details.border_title = Content(printable(row.name))
            self._details.show(partial(self._lines, row), row.folder)

    @on(RowList.Opened)
    def action_open_item(self) -> None:
        if row := self.list.selected:
            self.app.push_screen(Sheet(printable(row.name), partial(self._lines, row)))

    def action_add(self) -> None:
        self._start(flows.add)

    def action_remove(self) -> None:
        if row := self.list.selected:
            self._start(partial(flows.remove, row=row))

    def _start(self, flow: Callable[[Desk], Awaitable[None]]) -> None:
        async def then_show(desk: Desk) -> None:
            await flow(desk)
            self.show()

        self._dashboard.start_flow(then_show)

    def _lines(self, row: Row, width: int) -> list[Content]:
        facts = ((label, printable(text)) for label, text in row.facts(self._dashboard.context))
        return labelled([("switch", Content.styled(printable(row.command()), "$text-primary")), *facts], 11, width)

    def _row(self, row: Row, width: int) -> Content:
        if isinstance(row, SandboxRow):
            kind, note = "Sandbox", row.summary()
        else:
            own = self._dashboard.context.abbreviate(row.folder)
            kind, note = HOSTS[row.client].title, own if row.name == ORIGIN else "its own login"
        name, mark = printable(row.name), marked(_IN_USE) if row.current else BLANK
        return Content("  ").join([fit(kind, 11), fit(name, min(width // 4, 32)), fit(mark, 8), quiet(printable(note))])


def _invitation_lines(width: int) -> list[Content]:
    offer = Content.assemble(("n", "bold $text-primary"), " Add one. ", quiet("Your own config files are not changed."))
    return [*labelled(_INVITATION, 9, width), BLANK, *wrap(offer, width)]
