"""This project's conversations, across hosts."""

import asyncio
import subprocess
import sys
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import SuspendNotSupported
from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.hosts.conversations import CONVERSATIONS
from orrery_engine.sessions.listing import Conversation, conversations, titled
from orrery_tui.actions import SESSIONS, bindings
from orrery_tui.lending import terminal_lent
from orrery_tui.typeset import BLANK, fit, labelled, quiet, wrap
from orrery_tui.views.rows import RowsView
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

MOST_ROWS = 200
_INVITATION = (
    "**No conversation yet**\n\n"
    "Conversations that you hold in this project appear here, the latest first, from {hosts}.\n\n"
    "Start one with `orrery run HOST`, and **enter** takes it up again later. "
    "Press **a** to look in every workspace."
)


class SessionsView(RowsView[Conversation]):
    BINDINGS = bindings(SESSIONS)
    INVITATION = _INVITATION.format(hosts=", ".join(kind.host.title for kind in CONVERSATIONS.values()))
    POLL_SECONDS = 10

    def __init__(self, dashboard: "Dashboard") -> None:
        self._detail = Pane()
        super().__init__(dashboard, "Sessions", lambda each: each.id, self._detail)

    async def load(self) -> None:
        place = None if self.dashboard.choices.everywhere else str(self.dashboard.workspace)
        self.show_rows(await asyncio.to_thread(lambda: titled(conversations(self.context, place)[:MOST_ROWS])))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.list.selected is not None

    def show_selected(self, each: Conversation) -> None:
        self._detail.border_title = each.host_title
        self._detail.show(partial(self._detail_lines, each), each.id)

    @on(RowList.Opened)
    def action_resume(self) -> None:
        if each := self.list.selected:
            try:
                with terminal_lent(self.app):
                    self._resume(each)
            except SuspendNotSupported:
                self.notify(f"Run `{_command(each)}` in a terminal.", markup=False)
            self.loader.ask()

    def _resume(self, each: Conversation) -> None:
        command = [sys.executable, "-P", "-m", "orrery_engine", "resume", each.id]
        if subprocess.run(command, env=self.context.child_env()).returncode:
            print("Press enter to return to the dashboard.", file=sys.__stderr__)  # It would cover the message.
            sys.stdin.readline()

    def action_copy_command(self) -> None:
        if each := self.list.selected:
            self.copy_text(_command(each))

    def row(self, each: Conversation, width: int) -> Content:
        cells = [*self.first_cells(each.updated, each.folder, width), fit(each.host_title, 11)]
        return Content("  ").join([quiet(f"{each.index:3}"), *cells, _title(each)])

    def _detail_lines(self, each: Conversation, width: int) -> list[Content]:
        facts = {
            "active": f"{each.updated.astimezone():%a %d %b %Y, %H:%M}",
            "folder": printable(self.context.abbreviate(each.folder)),
            "resume": _command(each),
        }
        return [*wrap(_title(each).stylize("bold"), width), BLANK, *labelled(facts.items(), 8, width)]


def _title(each: Conversation) -> Content:
    return Content(each.title) if each.title else quiet("untitled")


def _command(each: Conversation) -> str:
    return f"orrery resume {each.id}"
