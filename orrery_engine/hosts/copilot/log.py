"""Reads a Copilot CLI session: the chat and all its workers, in one file."""

from typing import Any

import msgspec
from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from orrery_engine.core.observation import Ending
from orrery_engine.hosts.copilot import Copilot, session_of
from orrery_engine.hosts.reader import Count, Facts, LogReader, Timestamp
from orrery_engine.hosts.tally import Tally
from orrery_engine.hosts.tool_input import edited_files, files_written_by_command

_EDITS = frozenset({"create", "edit", "apply_patch", "str_replace", "insert"})
_SHELLS = frozenset({"bash", "powershell", "shell"})
_EVIDENCE = ("subagent.", "session.usage_record", "session.start", "assistant.message", "user.message", "tool.exec")
_CHAT = ""  # The chat's own rows have no agentId.


class Usage(Struct, rename="camel", gc=False):
    model: str | None = None
    reasoning_effort: str | None = None
    input_tokens: Count = 0
    cache_read_tokens: Count = 0
    output_tokens: Count = 0


class Place(Struct, gc=False):
    cwd: str | None = None


class Failure(Struct, gc=False):
    message: str | None = None
    code: str | None = None


class FileEdit(Struct, gc=False):
    path: str = "a file"


class Request(Struct, gc=False):
    pass


class Data(Struct, rename="camel", gc=False):
    context: Place | str | None = None
    usage: Usage | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    content: Raw = Raw(b'""')
    tool_requests: list[Request] | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Raw = Raw(b"{}")
    success: bool | None = None
    file_edits: list[FileEdit] | None = None
    error: Failure | str | None = None
    message: str | None = None
    agent_name: str | None = None
    tools: list[str] | None = None
    cancelled: bool | None = None


class Row(Struct, rename="camel", gc=False):
    type: str = ""
    data: Data | None = None
    agent_id: str | None = None
    timestamp: Timestamp | None = None


class Task(Struct, gc=False):
    """The arguments with which an agent delegates."""

    description: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None


class Agent(Struct):
    tally: Tally = field(default_factory=Tally)
    parent: str | None = None
    task: Task = field(default_factory=Task)
    limits: str | None = None
    effort: str | None = None
    prompted: bool = False
    answered: bool = False  # Its last message asked for no tool.
    pending: dict[str, tuple[str, list[str]]] = {}


class EventsReader(LogReader[Row]):
    decoder = Decoder(Row)

    workspace: str | None = None
    agents: dict[str, Agent] = {}
    tasks: dict[str, tuple[str, Task]] = {}  # By call id: who delegated, and how.

    def take(self, rows: list[Row]) -> None:
        for row in rows:
            name = row.agent_id or _CHAT
            if name not in self.agents:
                self.agents[name] = Agent(Tally(workspace=self.workspace))
                if name and row.type != "subagent.started":
                    self.agents[name].tally.damaged("its first row is missing")
            self.agents[name].tally.seen(row.timestamp, row.timestamp)
            if row.data:
                self._event(row.type, row.data, name, self.agents[name])

    def _event(self, kind: str, data: Data, name: str, agent: Agent) -> None:
        tally = agent.tally
        match kind:
            case "session.start" | "session.resume" | "session.context_changed" if isinstance(data.context, Place):
                self.workspace = data.context.cwd
                tally.workspace = tally.workspace or self.workspace
            case "subagent.started":
                tally.role = data.agent_name
                agent.parent, agent.task = self.tasks.pop(data.tool_call_id, (agent.parent or _CHAT, agent.task))
                tally.reopen()
            case "subagent.selected":
                tally.role = tally.role or data.agent_name
                agent.limits = "all tools" if data.tools in (None, ["*"]) else ", ".join(data.tools or ["no tools"])
            case "subagent.configured":
                agent.effort = data.reasoning_effort
            case "user.message":
                tally.follow_ups += agent.prompted
                agent.prompted, agent.answered = True, False
                tally.reopen()
            case "session.usage_record" if data.usage:
                self._request(data.usage, agent)
            case "assistant.message":
                self._message(data, agent)
            case "tool.execution_start":
                self._call(data, name, agent)
            case "tool.execution_complete":
                self._result(data, agent)
            case "assistant.turn_end" if agent.answered and (name == _CHAT or tally.follow_ups):
                tally.end(Ending.FINISHED)
            case "subagent.completed" if tally.ending is not Ending.FAILED:
                tally.end(Ending.FINISHED if agent.answered and not data.cancelled else Ending.ABORTED)
            case "subagent.failed" | "session.error":
                tally.end(Ending.FAILED, data.error if isinstance(data.error, str) else data.message)
            case "abort" if tally.ending is Ending.OPEN:
                tally.end(Ending.ABORTED)

    def _request(self, usage: Usage, agent: Agent) -> None:
        tally = agent.tally
        if usage.model is None:
            tally.damaged("a turn names no model")
            return
        agent.effort = usage.reasoning_effort
        tally.turn((usage.model, None, agent.effort, agent.limits))
        tally.input_tokens += max(0, usage.input_tokens - usage.cache_read_tokens)
        tally.cached_tokens += usage.cache_read_tokens
        tally.output_tokens += usage.output_tokens

    def _message(self, message: Data, agent: Agent) -> None:
        tally = agent.tally
        if message.model and (tally.routing is None or message.model != tally.routing[0]):
            tally.turn((message.model, None, agent.effort, agent.limits))
        tally.reopen()
        agent.answered = not message.tool_requests
        if agent.answered:
            content = msgspec.json.decode(message.content)
            tally.report = content if isinstance(content, str) else None

    def _call(self, call: Data, name: str, agent: Agent) -> None:
        tool = call.tool_name
        agent.tally.called(tool)
        if tool in _EDITS:
            agent.pending[call.tool_call_id] = (tool, edited_files(call.arguments))
        elif tool in _SHELLS:
            agent.pending[call.tool_call_id] = (tool, files_written_by_command(call.arguments, self.workspace))
        elif tool == "task":
            agent.pending[call.tool_call_id] = (tool, [])
            try:
                self.tasks[call.tool_call_id] = (name, msgspec.json.decode(call.arguments, type=Task))
            except ValueError:
                self.tasks[call.tool_call_id] = (name, Task())

    def _result(self, result: Data, agent: Agent) -> None:
        tool, targets = agent.pending.pop(result.tool_call_id, ("", []))
        refused = result.success is False
        if result.file_edits:
            agent.tally.wrote([edit.path for edit in result.file_edits], refused=False)
            return
        if tool == "task":
            agent.tally.handoffs += not refused
        elif tool:
            agent.tally.unconfined_commands += tool in _SHELLS and not refused
            agent.tally.wrote(targets, refused=refused)

    def matters(self, row: dict[str, Any]) -> bool:
        return str(row.get("type")).startswith(_EVIDENCE)

    def damaged(self, what: str) -> None:
        """The row may have been anyone's who was at work."""
        self.agents.setdefault(_CHAT, Agent())
        for name, agent in self.agents.items():
            if name == _CHAT or agent.tally.ending is Ending.OPEN:
                agent.tally.damaged(what)

    def facts(self, path: str, torn: bool) -> Facts:
        session = session_of(path)
        return Facts(
            [
                agent.tally.observation(
                    torn=torn and name == _CHAT,
                    unanswered=[target for _, targets in agent.pending.values() for target in targets],
                    host=Copilot.name,
                    id=name or session,
                    log=path,
                    native=name != _CHAT,
                    parent=(agent.parent or session) if name else None,
                    title=agent.task.description,
                    overridden=("model",) * bool(agent.task.model) + ("effort",) * bool(agent.task.reasoning_effort),
                )
                for name, agent in self.agents.items()
            ]
        )
