"""The accounts and the sandboxes."""

from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content

from orrery_engine.accounts import listing
from orrery_engine.accounts.listing import AccountRow, SandboxRow
from orrery_engine.accounts.store import ORIGIN
from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Mark, Tone
from orrery_engine.hosts import HOSTS
from orrery_tui.actions import ACCOUNTS, bindings
from orrery_tui.flows import accounts as flows
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, fit, labelled, marked, quiet, wrap
from orrery_tui.views.rows import RowsView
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


class AccountsView(RowsView[Row]):
    BINDINGS = bindings(ACCOUNTS)
    POLL_SECONDS = 2

    def __init__(self, dashboard: "Dashboard") -> None:
        self._details, self._only_origin = Pane(classes="main"), True
        super().__init__(dashboard, "Accounts and sandboxes", lambda row: row.folder, self._details)

    async def load(self) -> None:
        rows: list[Row] = [*listing.accounts(self.context), *listing.sandboxes(self.context)]
        self._only_origin = all(row.name == ORIGIN for row in rows)
        self.show_rows(rows)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "remove" or (self.list.selected is not None and self.list.selected.name != ORIGIN)

    def show_selected(self, row: Row) -> None:
        if self._only_origin:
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
        self.start_flow(flows.add)

    def action_remove(self) -> None:
        if row := self.list.selected:
            self.start_flow(partial(flows.remove, row=row))

    def _lines(self, row: Row, width: int) -> list[Content]:
        facts = ((label, printable(text)) for label, text in row.facts(self.context))
        return labelled([("switch", Content.styled(printable(row.command()), "$text-primary")), *facts], 11, width)

    def row(self, row: Row, width: int) -> Content:
        if isinstance(row, SandboxRow):
            kind, note = "Sandbox", row.summary()
        else:
            own = self.context.abbreviate(row.folder)
            kind, note = HOSTS[row.client].title, own if row.name == ORIGIN else "its own login"
        name, mark = printable(row.name), marked(_IN_USE) if row.current else BLANK
        return Content("  ").join([fit(kind, 11), fit(name, min(width // 4, 32)), fit(mark, 8), quiet(printable(note))])


def _invitation_lines(width: int) -> list[Content]:
    offer = Content.assemble(("n", "bold $text-primary"), " Add one. ", quiet("Your own config files are not changed."))
    return [*labelled(_INVITATION, 9, width), BLANK, *wrap(offer, width)]
