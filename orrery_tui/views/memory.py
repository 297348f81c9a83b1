"""This project's memory, entry by entry."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content

from orrery_engine.core.text import plural, printable
from orrery_engine.evidence.wording import when
from orrery_engine.memory import notes
from orrery_engine.memory.entries import Entry
from orrery_tui.actions import MEMORY, bindings
from orrery_tui.flows import memory as flows
from orrery_tui.typeset import BLANK, fit, labelled, prose, quiet, wrap
from orrery_tui.views.rows import RowsView
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

_INVITATION = """**Nothing is remembered yet**

What one agent learns about this project, every host can read, in every clone and worktree.

- Press **n** to write a note, or ask a connected chat to remember something.
- `orrery memory storage DIR` keeps it in your notes vault.
- `orrery sync team create` shares it with a team, and **S** shows with whom."""
_NOT_OWN = "Others wrote or changed this. Models get it as notes, not as instructions."


class MemoryView(RowsView[Entry]):
    BINDINGS = bindings(MEMORY)
    INVITATION = _INVITATION
    POLL_SECONDS = 1

    def __init__(self, dashboard: "Dashboard") -> None:
        self._entry, self._about = Pane(classes="main"), Pane(classes="aside")
        self._about.border_title = "This memory"
        self._memory: notes.Memory | None = None
        super().__init__(dashboard, "Memory", lambda entry: entry.id, self._entry, self._about)

    def may_have_changed(self) -> bool:
        return self._memory is None or self._memory.is_outdated()

    async def load(self) -> None:
        before, memory = self._memory, await asyncio.to_thread(notes.load, self.context, self.dashboard.workspace)
        self._memory = memory
        self.list.border_title = Content("Memory") + quiet(printable(f" · {memory.found.project.name}"))
        self._about.show(partial(self._about_lines, memory))
        if before is None or before.current != memory.current:
            self.show_rows(memory.current)

    def show_failure(self, failure: str) -> None:
        self._memory = None
        super().show_failure(failure)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("open_entry", "forget") or self.list.selected is not None

    def show_selected(self, entry: Entry) -> None:
        self._entry.border_title = Content(entry.byline)
        self._entry.show(partial(_entry_lines, entry), entry.id)

    @on(RowList.Opened)
    def action_open_entry(self) -> None:
        if self._memory and self._memory.current:
            self.start_flow(partial(flows.read, memory=self._memory))

    def action_write(self) -> None:
        self.start_flow(flows.write)

    def action_forget(self) -> None:
        if self._memory and (entry := self.list.selected):
            self.start_flow(partial(flows.forget, memory=self._memory, entry=entry))

    def action_sync(self) -> None:
        self.start_flow(flows.show_sync)

    def row(self, entry: Entry, width: int) -> Content:
        cells = [
            fit(quiet(when(entry.written, self.context.now())), 6),
            fit(quiet("● yours") if entry.own else Content.styled("◇ notes", "$text-warning"), 7),
            fit(entry.byline, min(28, width // 4)),
            Content(printable(entry.text.partition("\n")[0][:width].lstrip("# "))),
        ]
        return Content("  ").join(cells)

    def _about_lines(self, memory: notes.Memory, width: int) -> list[Content]:
        team, store = memory.found.project.team, memory.found.store
        facts = {
            "entries": f"{len(memory.current):,}",
            "replaced": memory.superseded and f"{len(memory.superseded):,}",
            "skipped": memory.skipped and plural(len(memory.skipped), "file"),
            "team": team.name if team else "none",
            "kept in": self.context.abbreviate(store),
        }
        return labelled(((label, printable(str(fact))) for label, fact in facts.items() if fact), 9, width)


def _entry_lines(entry: Entry, width: int) -> list[Content]:
    return ([] if entry.own else [*wrap(quiet(_NOT_OWN), width), BLANK]) + prose(entry.text, width)
