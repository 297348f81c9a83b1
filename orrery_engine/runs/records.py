"""A run: what was frozen when it opened, and the evidence that has come in since."""

import hashlib
from datetime import datetime
from enum import StrEnum
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from orrery_engine.core.bodies import Body
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Pin, ReadOnly
from orrery_engine.evidence.proof import Proof, Verdict
from orrery_engine.runs.spec import Lane, Spec

BODY_OF = {Lane.ROUTINE: Body.TERRA, Lane.HIGH: Body.ASTRA, Lane.LUNA: Body.LUNA}
Contents = dict[str, str | None]  # Path: git's mode and blob id, or None for a file that was deleted.
ReviewKind = Literal["consult", "final"]


class State(StrEnum):
    """The step that is due, or how the run ended."""

    IMPLEMENT = "implement"
    SCOPE = "scope"
    CHECKS = "checks"
    REVIEW = "review"
    ACCEPT = "accept"
    ACCEPTED = "accepted"
    STOPPED = "stopped"


class Record(Struct, frozen=True, kw_only=True, rename="camel"):
    pass


class Seat(Record, frozen=True, kw_only=True):
    """Who must do a part of the run."""

    client: str
    model: str
    effort: str | None
    role: str | None  # The id under which the chat can spawn it, if it can.
    launch: bool
    account: str | None = None

    @property
    def pin(self) -> Pin:
        return Pin(self.role, self.model, self.effort)


class Event(Record, frozen=True, kw_only=True, tag=str.lower, tag_field="event"):
    at: datetime
    round: int = 0  # Set when it is applied.


class Placed(Event, frozen=True, kw_only=True):
    """Luna has its worktree."""

    folder: str
    thread: str | None = None  # If the app made it, and not Orrery.


class Proved(Event, frozen=True, kw_only=True):
    proofs: list[Proof]  # Of everyone who has worked on the run. The one that was active last comes last.


class Scoped(Event, frozen=True, kw_only=True):
    contents: Contents  # The run's own files that differ from the opening snapshot.
    strays: list[str] = []  # Outside them, and written by the worker.
    unclaimed: list[str] = []  # Outside them, and unexplained.
    by_products: list[str] = []
    unseen_writes: list[str] = []  # Logged, but ignored by git or outside the workspace.
    flags: list[str] = []  # What may make the checks mean less.
    of_other_runs: list[str] = []
    worker_could_write: bool = True


class CheckResult(Record, frozen=True, kw_only=True):
    command: str
    exit_code: int | None  # None if its time ran out.
    seconds: float
    confined: bool
    tail: str
    output: str  # The file that has more.

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_code is None else f"exited with {self.exit_code}"


class Checked(Event, frozen=True, kw_only=True):
    digest: str  # Of the contents that were checked.
    results: list[CheckResult]
    by_products: list[str] = []
    touched: list[str] = []  # Tracked files outside the run's own that changed meanwhile.
    rewritten: list[str] = []  # The same, of its own.


class Reviewed(Event, frozen=True, kw_only=True):
    kind: ReviewKind
    digest: str | None  # None for a consult.
    proof: Proof
    isolation: ReadOnly
    changed: list[str] = []  # During the review: the run's files, and those that Sol could have written.


class Edited(Event, frozen=True, kw_only=True):
    paths: list[str]


class Claimed(Event, frozen=True, kw_only=True):
    paths: list[str]


class Corrected(Event, frozen=True, kw_only=True):
    """The parent sends Luna's work back."""

    message: str


class Accepted(Event, frozen=True, kw_only=True):
    digest: str
    receipt: msgspec.Raw


class Authorised(Event, frozen=True, kw_only=True):
    """The parent allows Luna's pull request."""


class Stopped(Event, frozen=True, kw_only=True):
    reason: str


class Reverted(Event, frozen=True, kw_only=True):
    paths: list[str]


AnyEvent = (
    Placed | Proved | Scoped | Checked | Reviewed | Edited | Claimed | Corrected | Accepted | Authorised | Stopped
) | Reverted
Kind = TypeVar("Kind", bound=Event)


class Run(Record, frozen=True, kw_only=True):
    id: str
    workspace: str
    lane: Lane
    reason: str
    spec: Spec
    worker: Seat
    advisor: Seat
    minimum_readonly: ReadOnly
    hooks: list[str] = []  # Where in the workspace the repository keeps its git hooks.
    opened: datetime
    state: State = State.IMPLEMENT
    round: int = 1
    since: datetime  # When it last went back to implementation.
    sent_back: str | None = None  # And why.
    setback: str | None = None  # Why it is not further than it is.
    stopped_in: State | None = None
    events: list[AnyEvent] = []

    @property
    def body(self) -> Body:
        return BODY_OF[self.lane]

    @property
    def is_open(self) -> bool:
        return self.state not in (State.ACCEPTED, State.STOPPED)

    @property
    def folder(self) -> str:
        """Where the work is done."""
        return placed.folder if (placed := self.last(Placed)) else self.workspace

    def each(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[Kind]) -> Kind | None:
        return next(reversed(self.each(kind)), None)

    @property
    def contents(self) -> Contents:
        return scoped.contents if (scoped := self.last(Scoped)) else {}

    @property
    def claimed(self) -> set[str]:
        return {path for claim in self.each(Claimed) for path in claim.paths}

    @property
    def by_products(self) -> set[str]:
        return {path for event in self.events if isinstance(event, Checked | Scoped) for path in event.by_products}

    @property
    def workers(self) -> list[Observation]:
        """With every agent that they handed work to."""
        proofs = proved.proofs if (proved := self.last(Proved)) else []
        return [agent for proof in proofs for agent in (proof.observed, *proof.handed_to) if agent]


def digest_of(contents: Contents) -> str:
    return hashlib.sha256(msgspec.json.encode(contents, order="sorted")).hexdigest()


def verdict_of(run: Run, review: Reviewed) -> Verdict | None:
    """None unless the review counts. Only `ship` needs the isolation."""
    isolated = review.isolation.strength >= run.minimum_readonly.strength or review.proof.verdict is not Verdict.SHIP
    return review.proof.verdict if review.proof.status == "proven" and isolated and not review.changed else None


def verdicts(run: Run, kind: ReviewKind) -> list[tuple[Verdict, Reviewed]]:
    reviews = (review for review in run.each(Reviewed) if review.kind == kind)
    return [(verdict, review) for review in reviews if (verdict := verdict_of(run, review))]
