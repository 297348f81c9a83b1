"""The records in which a proof is stated."""

from enum import StrEnum

from msgspec import Struct

from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Evidence, Pin


class Status(StrEnum):
    PROVEN = "proven"
    MISMATCH = "mismatch"
    INCOMPLETE = "incomplete"
    UNOBSERVABLE = "unobservable"
    UNPINNED = "unpinned"


class Verdict(StrEnum):
    SHIP = "ship"
    FIX_FIRST = "fix-first"
    RETHINK = "rethink"


class Reason(Struct, frozen=True, gc=False):
    """One thing that stands between a worker and `proven`."""

    status: Status
    field: str  # role, model, served, effort, fresh, writes, verdict, ending, log or pin
    message: str
    cause: str | None = None
    cure: str | None = None
    turn: int | None = None
    pinned: str | None = None
    observed: str | None = None
    agent: str | None = None  # Set when it concerns an agent that the worker handed work to.


class Proof(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    id: str
    host: str | None = None
    status: Status
    evidence: Evidence | None = None
    verdict: Verdict | None = None  # Only from a review that counts.
    review: bool = False
    reasons: tuple[Reason, ...] = ()  # The gravest first.
    pin: Pin = Pin()
    matches: tuple[bool | None, ...] = ()  # For each entry of observed.turns; None where nothing was checked.
    observed: Observation | None = None
    handed_to: tuple[Observation, ...] = ()
