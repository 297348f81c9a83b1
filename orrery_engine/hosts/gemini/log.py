"""Reads a Gemini CLI chat log. A message is written again under the same id each time that it changes."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field
from msgspec.json import Decoder

from orrery_engine.core.observation import Delegation, Ending
from orrery_engine.hosts.gemini import Gemini, parent_logs, parent_of
from orrery_engine.hosts.gemini.rows import Call, Part, Progress, Row, Task, Usage
from orrery_engine.hosts.jsonl import Bookmark, read_log
from orrery_engine.hosts.reader import Facts, LogReader
from orrery_engine.hosts.tally import Tally
from orrery_engine.hosts.tool_input import edited_files, files_written_by_command

_EDITS = frozenset({"write_file", "replace"})
_SHELL = "run_shell_command"
_SETTLED = frozenset({"success", "error", "cancelled"})
_ENDINGS = {"completed": Ending.FINISHED, "error": Ending.FAILED, "cancelled": Ending.ABORTED}


class ChatReader(LogReader[Row]):
    decoder = Decoder(Row)

    tally: Tally = field(default_factory=Tally)
    id: str | None = None
    native: bool = False
    messages: dict[str, tuple[str | None, Usage]] = {}
    settled_calls: set[str] = set()
    pending: dict[str, list[str]] = {}
    delegations: dict[str, Delegation] = {}
    task_checksum: int | None = None
    roles_by_task: dict[int, set[str]] = {}

    def take(self, rows: list[Row]) -> None:
        tally = self.tally
        for row in rows:
            moment = row.timestamp or row.start_time or (row.patch.last_updated if row.patch else None)
            tally.seen(moment, moment and max(moment, tally.updated or moment))
            if row.session_id and self.id is None:
                self.id, self.native = row.session_id, row.kind == "subagent"
                tally.workspace = row.directories[0] if row.directories else None
            elif self.id is None:
                tally.damaged("it does not begin with a session header")
            elif row.type == "gemini":
                self._answer(row)
            elif row.model:
                tally.damaged("a model's answer is in a row that is not understood")
            elif row.type == "user":
                self._user(row)
            elif row.type == "error":
                tally.end(Ending.FAILED, _text_of(row))
            elif row.patch and row.patch.summary is not None and self.native and tally.ending is Ending.FINISHED:
                tally.report = row.patch.summary

    def _user(self, row: Row) -> None:
        tally = self.tally
        for part in row.content if isinstance(row.content, list) else ():
            result = part.function_response if isinstance(part, Part) else None
            # A refused call stays "scheduled"; only the answer to it tells.
            if result and result.id in self.pending:
                self.settled_calls.add(result.id)
                tally.wrote(self.pending.pop(result.id), refused=bool(result.response and result.response.error))
        if row.id in self.messages or not (text := _text_of(row)):
            return
        self.messages[row.id] = (None, Usage())
        if tally.routing is None:
            self.task_checksum = zlib.crc32(text.encode())
        elif not self.native:  # Nobody can write to a worker; these are the host's own reminders.
            tally.follow_ups += 1
            tally.reopen()

    def _answer(self, row: Row) -> None:
        tally = self.tally
        if row.model is None:
            if row.tokens:
                tally.damaged("a turn names no model")
            return
        model, counted = self.messages.get(row.id, (None, Usage()))
        if model != row.model:
            tally.turn((row.model, None, None, None))
            tally.reopen()
        usage = row.tokens or counted
        self.messages[row.id] = (row.model, usage)
        tally.input_tokens += (usage.input - usage.cached) - (counted.input - counted.cached)
        tally.cached_tokens += usage.cached - counted.cached
        tally.output_tokens += (usage.output + usage.thoughts) - (counted.output + counted.thoughts)
        if not self.native and row.tool_calls:
            tally.reopen()
        elif not self.native and (text := _text_of(row)):
            tally.end(Ending.FINISHED)
            tally.report = text
        for call in row.tool_calls or ():
            self._call(call)

    def _call(self, call: Call) -> None:
        if call.agent_id:
            self.delegations[call.agent_id] = self._delegation(call, call.agent_id)
        if call.name == "invoke_agent":
            with suppress(ValueError):
                task = msgspec.json.decode(call.args, type=Task)
                self.roles_by_task.setdefault(zlib.crc32(task.prompt.encode()), set()).add(task.agent_name)
        if call.id in self.settled_calls:
            return
        tally = self.tally
        targets = edited_files(call.args) if call.name in _EDITS else []
        if call.name == _SHELL:
            targets = files_written_by_command(call.args, tally.workspace)
        if call.status not in _SETTLED:
            self.pending[call.id] = targets
            return
        self.pending.pop(call.id, None)
        self.settled_calls.add(call.id)
        tally.called(call.name)
        tally.wrote(targets, refused=call.status != "success")
        if call.status == "success":
            tally.unconfined_commands += call.name == _SHELL
            tally.handoffs += call.agent_id is not None
            if call.name == "complete_task":
                tally.end(Ending.FINISHED)

    def _delegation(self, call: Call, worker: str) -> Delegation:
        progress = Progress()
        with suppress(ValueError):
            progress = msgspec.json.decode(call.result_display, type=Progress)
        # The call's own status is "success" even when the worker failed.
        ending = _ENDINGS.get(progress.state or "", Ending.OPEN)
        if ending is Ending.FINISHED and progress.terminate_reason not in (None, "GOAL"):
            ending = Ending.ABORTED
        error = None if ending is Ending.FINISHED else progress.terminate_reason
        return Delegation(id=worker, parent=self.id, role=progress.agent_name, ending=ending, error=error)

    def _role_by_task(self, path: str) -> str | None:
        """The parent names a worker only once it has ended. Until then, the task that it was given links the two."""
        parent = ChatReader()
        with suppress(OSError):
            for log in parent_logs(path):
                read_log(log, parent, Bookmark())
        roles = parent.roles_by_task.get(self.task_checksum or 0, set())
        return next(iter(roles)) if len(roles) == 1 else None

    def matters(self, row: dict[str, Any]) -> bool:
        return row.get("type") in ("gemini", "user") or "sessionId" in row

    def damaged(self, what: str) -> None:
        self.tally.damaged(what)

    def facts(self, path: str, torn: bool) -> Facts:
        parent = parent_of(path)
        if parent and self.tally.role is None and self.tally.ending is Ending.OPEN:
            self.tally.role = self._role_by_task(path)
        if self.tally.workspace is None:
            with suppress(OSError):
                marker = Path(path).parents[2 if parent else 1] / ".project_root"
                self.tally.workspace = marker.read_text(encoding="utf-8", errors="replace").strip()
        observation = self.tally.observation(
            torn=torn,
            unanswered=[target for targets in self.pending.values() for target in targets],
            host=Gemini.name,
            id=self.id or Path(path).stem,
            log=path,
            native=parent is not None,
            parent=parent,
            effort_logged=False,
            awaits_delegation=parent is not None,
        )
        return Facts([observation], list(self.delegations.values()))


def _text_of(row: Row) -> str:
    if not isinstance(row.content, list):
        return row.content or ""
    return "".join(part if isinstance(part, str) else part.text or "" for part in row.content)
