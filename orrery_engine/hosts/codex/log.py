"""Reads a Codex rollout: one thread, in one file."""

import os
import re
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, field
from msgspec.json import Decoder, decode

from orrery_engine.core.observation import Delegation, Ending
from orrery_engine.hosts.codex import Codex
from orrery_engine.hosts.codex.rows import Failure, Item, Payload, Row, Source, Subagent, Usage
from orrery_engine.hosts.reader import Facts, LogReader
from orrery_engine.hosts.shell import shell_writes
from orrery_engine.hosts.tally import Routing, Tally
from orrery_engine.hosts.tool_input import patched_files

_TOOL_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "web_search_call"})
_EVIDENCE_ROWS = ("session_meta", "turn_context", "token_usage_record")
_EVIDENCE_EVENTS = ("task_started", "task_complete", "turn_aborted", "patch_apply_end")
_EVIDENCE_ITEMS = ("FileChange", "CommandExecution", "UserMessage", "SubAgentActivity", "CollabAgentToolCall")
_THREAD_ID_LENGTH = 36
_COMMAND_IN_SCRIPT = re.compile(r'\bcmd"?: ?"((?:\\.|[^"\\])*+)"')


class RolloutReader(LogReader[Row]):
    decoder = Decoder(Row)

    tally: Tally = field(default_factory=Tally)
    id: str | None = None
    native: bool = False
    parent: str | None = None
    title: str | None = None
    forked: bool = False
    replaying: bool = False
    own_rows_from: int | None = None
    path: str = "/root"
    tasks: int = 0
    messages: int = 0  # From the user, or from an agent that is not below it. One may come in the middle of a task.
    task_routing: Routing | None = None  # None until the open task has had its turn_context.
    read_only: bool = False
    may_escalate: bool = False
    attempted: list[str] = []  # A write that the sandbox refuses may leave nothing but the call itself.
    children: dict[str, None] = {}
    counts_responses: bool = False
    replayed_usage: Usage = field(default_factory=Usage)
    running_usage: Usage | None = None

    def take(self, rows: list[Row]) -> None:
        tally = self.tally
        tally.seen(rows[0].timestamp, rows[-1].timestamp)
        if self.id is None:
            self._begin(rows[0])
        if self.replaying:
            rows = self._after_replay(rows)
        for row in rows:
            kind, payload = row.type, row.payload
            if payload is None:
                continue
            if kind == "response_item":
                if payload.type in _TOOL_CALLS:
                    tally.called(payload.name or payload.type)
                    if self.read_only:
                        self.attempted = _writes_in_script(payload.input, tally.workspace)
                elif payload.author:
                    self.messages += not payload.author.startswith(f"{self.path}/")
                elif self.attempted and payload.type == "custom_tool_call_output":
                    tally.wrote(self.attempted, refused=True)
                    self.attempted = []
            elif kind == "event_msg":
                if payload.info:
                    self.running_usage = payload.info.total_token_usage
                else:
                    self._event(payload)
            elif kind == "token_usage_record":
                self._response(payload)
            elif kind == "turn_context":
                self._turn_context(payload)

    def _begin(self, row: Row) -> None:
        meta = row.payload
        if row.type != "session_meta" or meta is None or meta.id is None:
            self.tally.damaged("it does not begin with session_meta")
            return
        subagent = meta.source.subagent if isinstance(meta.source, Source) else None
        spawn = subagent.thread_spawn if isinstance(subagent, Subagent) else None
        self.id = meta.id
        self.parent = meta.parent_thread_id or (spawn.parent_thread_id if spawn else None)
        # Codex's own helpers, such as the approval reviewer, are subagents that nobody spawned.
        self.native = spawn is not None or subagent == "review" or (self.parent is not None and subagent is None)
        self.path = meta.agent_path or self.path
        self.title = meta.agent_path.rpartition("/")[2] if meta.agent_path else meta.agent_nickname
        self.own_rows_from = meta.subagent_history_start_ordinal
        self.forked = self.replaying = bool(meta.forked_from_id or self.own_rows_from)
        self.tally.role = meta.agent_role or (spawn.agent_role if spawn else None)
        self.tally.workspace = meta.cwd

    def _after_replay(self, rows: list[Row]) -> list[Row]:
        """Drop the copy of the parent's history with which a fork begins."""
        for index, row in enumerate(rows):
            payload = row.payload or Payload()
            if self.own_rows_from is not None and row.ordinal is not None:
                own = row.ordinal >= self.own_rows_from
            else:  # Ids begin with their time, so a thread's own turns sort after it.
                own = payload.type == "task_started" and (payload.turn_id or "") > (self.id or "")
            if own:
                self.replaying = False
                return rows[index:]
            if payload.info and payload.info.total_token_usage:
                self.replayed_usage = payload.info.total_token_usage
        return []

    def _turn_context(self, context: Payload) -> None:
        if context.model is None:
            self.tally.damaged("a turn names no model")
            return
        sandbox = context.sandbox_policy.type if context.sandbox_policy else None
        routing = (context.model, None, context.effort or None, sandbox)
        self.read_only = sandbox == "read-only"
        self.may_escalate = context.approval_policy != "never"
        if routing != self.task_routing:  # Compaction repeats the context within a turn.
            self.task_routing = routing
            self.tally.turn(routing)
            self.tally.reopen()

    def _response(self, record: Payload) -> None:
        tally, usage, routing = self.tally, record.usage, self.task_routing
        if usage:
            self.counts_responses = True
            tally.input_tokens += usage.input_tokens - usage.cached_input_tokens
            tally.cached_tokens += usage.cached_input_tokens
            tally.output_tokens += usage.output_tokens
        if routing and record.model and record.model != routing[0]:
            self.task_routing = (record.model, *routing[1:])
            tally.turn(self.task_routing)

    def _event(self, event: Payload) -> None:
        tally = self.tally
        if event.type == "item_completed" and event.item:
            self._item(event.item)
        elif event.type == "patch_apply_end":
            self.attempted = []
            tally.wrote(list(event.changes or ["a file"]), refused=event.success is False)
        elif event.type == "task_started":
            self.tasks += 1
            self.task_routing = None
            tally.reopen()
        elif event.type == "task_complete":
            self._complete(event)
            self.task_routing = None
        elif event.type == "turn_aborted":
            tally.end(Ending.ABORTED, event.reason)
            self.task_routing = None

    def _complete(self, event: Payload) -> None:
        if event.error is not None:
            self.tally.end(Ending.FAILED, event.error.message if isinstance(event.error, Failure) else event.error)
            return
        if self.task_routing is None and event.last_agent_message is not None:
            self.tally.damaged("a turn has no turn_context")
        self.tally.end(Ending.FINISHED)
        self.tally.report = event.last_agent_message

    def _item(self, item: Item) -> None:
        if item.type in ("FileChange", "CommandExecution"):
            self.attempted = []
        if item.type == "FileChange":
            self.tally.wrote(list(item.changes or ["a file"]), refused=item.status in ("declined", "failed"))
        elif item.type == "UserMessage":
            self.messages += 1
        elif item.type == "CommandExecution":
            self._command(item)
        elif item.type == "SubAgentActivity" and item.kind == "started" and item.agent_thread_id:
            self.children[item.agent_thread_id] = None
        elif item.type == "CollabAgentToolCall" and item.tool == "spawn_agent":
            self.children.update(dict.fromkeys(item.receiver_thread_ids or ()))

    def _command(self, item: Item) -> None:
        words = [item.command] if isinstance(item.command, str) else item.command or [""]
        script = words[-1] if words[1:2] in (["-c"], ["-lc"]) else " ".join(words)
        # With the user's approval a command leaves the sandbox, while the context still says read-only.
        held = item.status == "declined" or (self.read_only and not (self.may_escalate and item.exit_code == 0))
        self.tally.unconfined_commands += not self.read_only
        folder = unquote((item.cwd or "").removeprefix("file://"))
        self.tally.wrote(shell_writes(script, self.tally.workspace, folder), refused=held)

    def matters(self, row: dict[str, Any]) -> bool:
        match row:
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}}}:
                return kind in _EVIDENCE_ITEMS
            case {"type": "event_msg", "payload": {"type": kind}}:
                return kind in _EVIDENCE_EVENTS
        return row.get("type") in _EVIDENCE_ROWS

    def damaged(self, what: str) -> None:
        self.tally.damaged(what)

    def is_only_a_chat(self) -> bool:
        return self.id is not None and not self.native

    def facts(self, path: str, torn: bool) -> Facts:
        tally = self.tally
        if not self.counts_responses and (total := self.running_usage):
            before = self.replayed_usage if self.replayed_usage.input_tokens < total.input_tokens else Usage()
            tally.cached_tokens = total.cached_input_tokens - before.cached_input_tokens
            tally.input_tokens = total.input_tokens - before.input_tokens - tally.cached_tokens
            tally.output_tokens = total.output_tokens - before.output_tokens
        tally.follow_ups = max(self.tasks, self.messages, 1) - 1
        tally.handoffs = len(self.children)
        thread = self.id or os.path.basename(path).partition(".jsonl")[0][-_THREAD_ID_LENGTH:]
        observation = tally.observation(
            torn=torn,
            host=Codex.name,
            id=thread,
            log=path,
            native=self.native,
            parent=self.parent if self.native else None,
            title=self.title,
            forked=self.forked,
        )
        return Facts([observation], [Delegation(id=child, parent=thread) for child in self.children])


def _writes_in_script(source: Raw, workspace: str | None) -> list[str]:
    """What the JavaScript of an `exec` call asks to write."""
    script = str(decode(source)).replace("\\n", "\n")
    commands = (command.replace('\\"', '"') for command in _COMMAND_IN_SCRIPT.findall(script))
    return patched_files(script) + [target for command in commands for target in shell_writes(command, workspace)]
