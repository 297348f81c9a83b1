"""The tools for accounts. They only read: a person switches."""

from msgspec import Struct

from orrery_engine.accounts import choosing, listing
from orrery_engine.accounts.store import Sharing
from orrery_engine.hosts.accounts import HOUSINGS
from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.session import Session
from orrery_engine.setup.profile import Strict


class Nothing(Strict, frozen=True):
    pass


class SandboxSummary(Struct):
    name: str
    tools: list[str]
    sessions: Sharing
    memory: Sharing


class Available(Struct):
    accounts: dict[str, list[str]]
    sandboxes: list[SandboxSummary]


def orrery_list(session: Session, arguments: Nothing) -> Available:
    """List the accounts of each host, and the sandboxes."""
    accounts, sandboxes = listing.accounts(session.context), listing.sandboxes(session.context)
    return Available(
        {host: [row.name for row in accounts if row.client == host] for host in HOUSINGS},
        [SandboxSummary(row.name, row.tools, row.sessions, row.memory) for row in sandboxes],
    )


def orrery_current(session: Session, arguments: Nothing) -> choosing.Current:
    """The sandbox and accounts that this chat runs under."""
    return choosing.current(session.context)


ACCOUNT_TOOLS = (Tool(orrery_list, read_only=True), Tool(orrery_current, read_only=True))
