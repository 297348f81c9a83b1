"""What a host's log shows of one agent, in the same terms for every host."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Ending(StrEnum):
    OPEN = "open"  # Still running, or killed: a log cannot tell the two apart.
    FINISHED = "finished"
    ABORTED = "aborted"
    FAILED = "failed"


class Turns(Struct, frozen=True, gc=False):
    """Consecutive turns that ran alike."""

    count: int
    model: str | None  # What the host asked for.
    served: str | None  # What the server answered as, where the log keeps it.
    effort: str | None
    limits: str | None  # The sandbox, or the tools allowed.


class Tokens(Struct, frozen=True, gc=False):
    input: int = 0  # Without the cached part.
    cached: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cached + self.output


class Observation(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    host: str
    id: str
    log: str
    native: bool = False  # Spawned by the host, as opposed to a chat or a headless run.
    parent: str | None = None
    role: str | None = None
    title: str | None = None
    workspace: str | None = None
    chat_folder: str | None = None  # Where its chat began, if that is elsewhere. Roles are loaded from there.
    started: datetime | None = None
    updated: datetime | None = None
    turns: tuple[Turns, ...] = ()
    effort_logged: bool = True
    overridden: tuple[str, ...] = ()  # Fields that the parent set when it delegated.
    forked: bool = False
    follow_ups: int = 0
    handoffs: int = 0
    tool_calls: dict[str, int] = {}
    writes: tuple[str, ...] = ()
    refused_writes: tuple[str, ...] = ()
    unconfined_commands: int = 0
    tokens: Tokens = Tokens()
    ending: Ending = Ending.OPEN
    awaits_delegation: bool = False  # The host records its role or its end outside this log.
    error: str | None = None
    report: str | None = None
    damage: str | None = None

    @property
    def roles_from(self) -> str | None:
        return self.chat_folder or self.workspace

    @property
    def turn_count(self) -> int:
        return sum(turns.count for turns in self.turns)

    @property
    def seconds(self) -> float:
        return max(0.0, (self.updated - self.started).total_seconds()) if self.started and self.updated else 0.0


class Delegation(Struct, frozen=True, kw_only=True, gc=False):
    """What the host notes about a worker outside the worker's own log."""

    id: str
    parent: str | None
    role: str | None = None
    title: str | None = None
    overridden: tuple[str, ...] = ()
    forked: bool = False
    ending: Ending | None = Ending.OPEN  # None for a kind of worker whose end the host never notes.
    error: str | None = None
