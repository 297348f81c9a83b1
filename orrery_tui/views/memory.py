"""This project's memory, entry by entry."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import plural, printable
from orrery_engine.evidence.wording import Tone, when
from orrery_engine.memory import notes
from orrery_engine.memory.entries import Entry
from orrery_tui.actions import MEMORY, bindings
from orrery_tui.flows import memory as flows
from orrery_tui.flows.base import Desk
from orrery_tui.screens.setup_pages import remark
from orrery_tui.typeset import BLANK, fit, labelled, prose, quiet, wrap
from orrery_tui.widgets.lines import Pane, Typesetter
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

_POLL_SECONDS = 1
_INVITATION = """**Nothing is remembered yet**

What one agent learns about this project, every host can read, in every clone and worktree.

- Press **n** to write a note, or ask a connected chat to remember something.
- `orrery memory storage DIR` keeps it in your notes vault.
- `orrery sync team create` shares it with a team, and **S** shows with whom."""
_NOT_OWN = "Others wrote or changed this. Models get it as notes, not as instructions."


class _Entries(RowList[Entry]):
    notice: Typesetter | None = None  # Shown while there are none.

    def line_at(self, position: int) -> Content | None:
        if self.selected or not self.notice:
            return super().line_at(position)
        lines = [BLANK, *self.notice(self.room.width - 4)]
        return lines[position].pad_left(2) if position < len(lines) else None


class MemoryView(Vertical):
    BINDINGS = bindings(MEMORY)

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__(classes="view")
        self._dashboard, self._is_loading, self._is_stale = dashboard, False, False
        self._memory: notes.Memory | None = None
        self.list = _Entries("Memory", lambda entry: entry.id, self._row)
        self._entry, self._about = Pane(classes="main"), Pane(classes="aside")
        self._panes = Horizontal(self._entry, self._about, classes="panes")

    def compose(self) -> ComposeResult:
        yield self.list
        yield self._panes

    def on_mount(self) -> None:
        self.list.notice, self._panes.display = partial(wrap, quiet("Reading…")), False
        self._about.border_title = "This memory"
        self.set_interval(_POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        if self.display and (self._memory is None or self._memory.is_outdated()):
            self.show()

    def show(self) -> None:
        self._is_stale = True
        if not self._is_loading:
            self._is_loading = True
            self.run_worker(self._load())

    async def _load(self) -> None:
        while self._is_stale:
            self._is_stale = False
            try:
                memory = await asyncio.to_thread(notes.load, self._dashboard.context, self._dashboard.workspace)
            except (OrreryError, OSError) as error:
                self._memory, self.list.notice = None, partial(remark, "✗", Tone.BAD, explain(error))
                self.list.show([])
                continue
            before, self._memory = self._memory, memory
            self.list.notice = partial(prose, _INVITATION)
            self._about.show(partial(self._about_lines, memory))
            if before is None or before.current != memory.current:
                self.list.show(memory.current)
        self._is_loading = False

    @on(RowList.Moved)
    def _show_selected(self) -> None:
        self._panes.display = self.list.selected is not None
        if entry := self.list.selected:
            self._entry.border_title = Content(entry.byline)
            self._entry.show(partial(_entry_lines, entry), entry.id)

    @on(RowList.Opened)
    def action_open_entry(self) -> None:
        if self._memory and self._memory.current:
            self._dashboard.start_flow(partial(flows.read, memory=self._memory))

    def action_write(self) -> None:
        async def write_and_show(desk: Desk) -> None:
            await flows.write(desk)
            self.show()

        self._dashboard.start_flow(write_and_show)

    def action_sync(self) -> None:
        self._dashboard.start_flow(flows.show_sync)

    def _row(self, entry: Entry, width: int) -> Content:
        cells = [
            fit(quiet(when(entry.written, self._dashboard.context.now())), 6),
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
            "kept in": self._dashboard.context.abbreviate(store),
        }
        return labelled(((label, printable(str(fact))) for label, fact in facts.items() if fact), 9, width)


def _entry_lines(entry: Entry, width: int) -> list[Content]:
    return ([] if entry.own else [*wrap(quiet(_NOT_OWN), width), BLANK]) + prose(entry.text, width)
