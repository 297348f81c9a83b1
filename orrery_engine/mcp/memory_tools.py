"""The tools for memory. Each docstring is the description that a model reads."""

from msgspec import Struct

from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.session import Session
from orrery_engine.memory import notes
from orrery_engine.setup.profile import Strict

_CONSOLIDATE = "Consolidate: write one entry that keeps all that still matters, with this token as supersedes."


class Recalling(Strict, frozen=True):
    workspace: str | None = None


class Remembering(Strict, frozen=True):
    text: str
    supersedes: str | None = None
    workspace: str | None = None


class Recalled(Struct, frozen=True):
    memory: str
    omitted: int
    token: str | None
    next: str | None


class Remembered(Struct, frozen=True):
    id: str
    superseded: int


def orrery_memory_read(session: Session, arguments: Recalling) -> Recalled:
    """This project's memory, shared by all hosts."""
    reading = notes.read(session.context, notes.load(session.context, session.workspace(arguments.workspace)))
    advice = _CONSOLIDATE if reading.should_consolidate else None
    return Recalled(reading.memory, reading.omitted, reading.token, advice)


def orrery_memory_write(session: Session, arguments: Remembering) -> Remembered:
    """Adds a Markdown entry to this project's memory; no secrets. supersedes: a read's token, to replace all that it
    showed."""
    workspace, via = session.workspace(arguments.workspace), session.caller.name if session.caller else "an agent"
    entry = notes.write(session.context, workspace, arguments.text, via=via, token=arguments.supersedes)
    return Remembered(entry.id, len(entry.supersedes))


MEMORY_TOOLS = (Tool(orrery_memory_read, read_only=True), Tool(orrery_memory_write))
