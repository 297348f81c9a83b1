"""Reads a Claude Code transcript: one chat or one worker, in one file."""

from typing import Any

from msgspec import field
from msgspec.json import Decoder, decode

from orrery_engine.core.observation import Ending
from orrery_engine.hosts.claude_code import LONG_CONTEXT, ClaudeCode, agent_of, is_workers_log, session_of
from orrery_engine.hosts.claude_code.rows import Block, Message, Row, ToolLimits, ToolResult, Usage
from orrery_engine.hosts.jsonl import first_row
from orrery_engine.hosts.reader import Facts, LogReader
from orrery_engine.hosts.tally import Tally
from orrery_engine.hosts.tool_input import edited_files, files_written_by_command

_EDITS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
_SHELLS = frozenset({"Bash", "PowerShell", "Monitor"})
_HANDOFFS = frozenset({"Agent", "Task"})
_WATCHED = _EDITS | _SHELLS | _HANDOFFS | {"Skill"}
_NO_USAGE = Usage()
_OPEN = Ending.OPEN  # Looking up a member is slow, and this one is needed for every turn.


class TranscriptReader(LogReader[Row]):
    decoder = Decoder(Row)

    tally: Tally = field(default_factory=Tally)
    message_id: str | None = None
    message_output: int = 0
    effort_logged: bool = False
    chat_folder: str | None = None
    forked: bool = False
    replaying: bool = False
    pending: dict[str, tuple[str, list[str]]] = {}  # Calls without a result yet: tool and targets.

    def take(self, rows: list[Row]) -> None:
        tally = self.tally
        tally.seen(
            next((row.timestamp for row in rows if row.timestamp), None),
            next((row.timestamp for row in reversed(rows) if row.timestamp), None),
        )
        tally.workspace = tally.workspace or next((row.cwd for row in rows if row.cwd), None)
        for row in rows:
            kind, message = row.type, row.message
            if kind == "assistant" and message:
                self._assistant(row, message)
            elif kind == "user" and message:
                self._user(row, message)
            elif row.requested_model or kind == "assistant":
                tally.damaged("a model's answer is in a row that is not understood")
            elif row.attachment:
                queued = row.attachment.type == "queued_command" and row.attachment.command_mode != "task-notification"
                tally.follow_ups += queued
            elif row.agent_setting:
                tally.role = row.agent_setting
            elif kind == "fork-context-ref":
                self.forked = self.replaying = True

    def _assistant(self, row: Row, message: Message) -> None:
        tally = self.tally
        if self.replaying:  # A fork opens with a copy of the parent's last message.
            if not (row.attribution_agent or row.is_api_error_message):
                return
            self.replaying = False
        if row.is_api_error_message or message.model == "<synthetic>":
            if row.is_api_error_message:
                tally.end(Ending.FAILED, _text_of(message))
            return
        if message.model is None:
            tally.damaged("a turn names no model")
            return
        asked, effort, usage = row.requested_model, row.effort, message.usage or _NO_USAGE
        if asked or effort:
            self.effort_logged = True
        routing = (
            asked and asked.removesuffix(LONG_CONTEXT),
            message.model,
            None if effort is None else str(effort),
            _describe(row.tool_limits),
        )
        # Each content block has its own row, and every one repeats the message's usage.
        if message.id != self.message_id or routing != tally.routing:
            self.message_id, self.message_output = message.id, 0
            tally.turn(routing)
            tally.role = row.attribution_agent or tally.role
            tally.input_tokens += (usage.input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            tally.cached_tokens += usage.cache_read_input_tokens or 0
            if tally.report or tally.ending is not _OPEN:
                tally.reopen()
        output = usage.output_tokens or 0
        tally.output_tokens += output - self.message_output
        self.message_output = output
        if message.stop_reason != "tool_use":
            tally.report = "\n".join(filter(None, (tally.report, _text_of(message))))
            if message.stop_reason == "end_turn":
                tally.end(Ending.FINISHED)
            elif message.stop_reason == "refusal":
                tally.end(Ending.FAILED, "The model refused the task.")
        if not isinstance(message.content, str):
            for block in message.content:
                if block.type == "tool_use":
                    tally.called(block.name)
                    if block.name in _WATCHED:
                        self.pending[block.id] = (block.name, self._targets(block))

    def _targets(self, call: Block) -> list[str]:
        if call.name in _SHELLS:
            return files_written_by_command(call.input, self.tally.workspace)
        return edited_files(call.input) if call.name in _EDITS else []

    def _user(self, row: Row, message: Message) -> None:
        self.replaying = False
        blocks = message.content
        if isinstance(blocks, str) or not blocks or not blocks[0].tool_use_id:
            self._prompt(row, _text_of(message))
        elif self.pending:
            for block in blocks:
                if call := self.pending.pop(block.tool_use_id, None):
                    self._result(row, block, *call)

    def _prompt(self, row: Row, text: str) -> None:
        tally = self.tally
        if tally.routing is None or row.is_compact_summary:
            return
        if text.startswith("[Request interrupted by user"):
            tally.end(Ending.ABORTED, "interrupted")
        elif not text.startswith(("<command-name>", "<local-command-")):
            from_host = row.origin.kind == "task-notification" if row.origin else row.is_meta
            if not from_host:
                tally.follow_ups += 1
            if not from_host or row.origin:
                tally.reopen()

    def _result(self, row: Row, result: Block, tool: str, targets: list[str]) -> None:
        rejected = row.permission_decision is not None and row.permission_decision.decision == "reject"
        never_ran = (
            row.tool_call_ended == "target_unavailable" or "InputValidationError" in str(row.tool_use_result)[:40]
        )
        refused = bool(result.is_error) and (rejected or never_ran)
        if tool in _HANDOFFS:
            self.tally.handoffs += not result.is_error
        elif tool == "Skill":
            self.tally.handoffs += isinstance(row.tool_use_result, ToolResult) and bool(row.tool_use_result.agent_id)
        elif tool in _SHELLS:  # A command that failed may still have written.
            self.tally.unconfined_commands += not refused
            self.tally.wrote(targets, refused=refused)
        else:
            self.tally.wrote(targets, refused=bool(result.is_error))

    def matters(self, row: dict[str, Any]) -> bool:
        return row.get("type") in ("assistant", "user")

    def damaged(self, what: str) -> None:
        self.tally.damaged(what)

    def facts(self, path: str, torn: bool) -> Facts:
        native = is_workers_log(path)
        if native and self.chat_folder is None:
            self.chat_folder = _first_folder(session_of(path) + ".jsonl")
        observation = self.tally.observation(
            torn=torn,
            unanswered=[target for _, targets in self.pending.values() for target in targets],
            host=ClaudeCode.name,
            id=agent_of(path),
            log=path,
            native=native,
            chat_folder=self.chat_folder if self.chat_folder != self.tally.workspace else None,
            forked=self.forked,
            effort_logged=self.effort_logged,
            awaits_delegation=native,
        )
        return Facts([observation])


def _first_folder(chat_log: str) -> str | None:
    try:
        return decode(first_row(chat_log, b'"cwd":'), type=Row).cwd
    except (ValueError, RecursionError):
        return None


def _text_of(message: Message) -> str:
    if isinstance(message.content, str):
        return message.content
    return "\n".join(block.text for block in message.content if block.type == "text")


def _describe(limits: ToolLimits | None) -> str | None:
    if limits is None:
        return None
    if limits.tools is not None:
        return ", ".join(limits.tools) or "no tools"
    return f"all but {', '.join(limits.disallowed_tools)}" if limits.disallowed_tools else "all tools"
