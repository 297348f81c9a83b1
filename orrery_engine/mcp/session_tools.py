"""The tools for sessions."""

from datetime import datetime

import msgspec

from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.session import Session
from orrery_engine.sessions.listing import conversations, titled
from orrery_engine.setup.profile import Strict

MOST_LISTED = 30


class Project(Strict, frozen=True):
    workspace: str | None = None


class Listed(Strict, frozen=True):
    index: int
    id: str
    host: str
    updated: datetime
    title: str


class Sessions(Strict, frozen=True):
    sessions: list[Listed]
    total: int


def orrery_sessions(session: Session, arguments: Project) -> Sessions:
    """This project's latest conversations, across hosts."""
    found = conversations(session.context, str(session.workspace(arguments.workspace)))
    return Sessions(msgspec.convert(titled(found[:MOST_LISTED]), list[Listed], from_attributes=True), len(found))


SESSION_TOOLS: tuple[Tool, ...] = (Tool(orrery_sessions, read_only=True),)
