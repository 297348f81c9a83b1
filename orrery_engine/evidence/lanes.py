"""A lane: one worker and its proof, as one line of a listing."""

from datetime import datetime, timedelta

from msgspec import Struct

from orrery_engine.core.bodies import Body, body_of
from orrery_engine.core.observation import Ending, Observation
from orrery_engine.core.pins import Evidence
from orrery_engine.evidence.proof import Proof, Status, Verdict

# A killed host logs no end. A worker that has been silent for this long is no longer shown as working.
LONGEST_SILENCE = timedelta(minutes=15)


class Lane(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    id: str
    host: str
    role: str | None
    body: Body | None
    title: str | None
    status: Status
    evidence: Evidence | None
    verdict: Verdict | None
    reason: str | None  # The gravest.
    field: str | None
    pinned: str | None  # For that field, where the reason is a difference.
    observed: str | None
    ending: Ending
    model: str | None  # On the latest turn.
    effort: str | None
    pinned_model: str | None
    pinned_effort: str | None
    workspace: str | None
    parent: str | None
    started: datetime | None
    updated: datetime | None
    seconds: float
    turns: int
    tokens: int

    @classmethod
    def of(cls, proof: Proof, worker: Observation) -> "Lane":
        latest = worker.turns[-1] if worker.turns else None
        gravest = proof.reasons[0] if proof.reasons else None
        return cls(
            id=worker.id,
            host=worker.host,
            role=worker.role,
            body=body_of(worker.role),
            title=worker.title,
            status=proof.status,
            evidence=proof.evidence,
            verdict=proof.verdict,
            field=gravest.field if gravest else None,
            reason=gravest.message if gravest else None,
            pinned=gravest.pinned if gravest else None,
            observed=gravest.observed if gravest and gravest.pinned else None,
            ending=worker.ending,
            model=(latest.served or latest.model) if latest else None,
            effort=latest.effort if latest else None,
            pinned_model=proof.pin.model,
            pinned_effort=proof.pin.effort,
            workspace=worker.workspace,
            parent=worker.parent,
            started=worker.started,
            updated=worker.updated,
            seconds=round(worker.seconds, 3),
            turns=worker.turn_count,
            tokens=worker.tokens.total,
        )

    @property
    def key(self) -> tuple[str, str]:
        return self.host, self.id

    @property
    def went_wrong(self) -> bool:
        return self.status in (Status.MISMATCH, Status.UNOBSERVABLE) or self.ending is Ending.FAILED

    def is_working(self, now: datetime) -> bool:
        return self.ending is Ending.OPEN and self.updated is not None and now - self.updated < LONGEST_SILENCE


class LaneFilter(Struct, frozen=True, kw_only=True):
    workspace: str | None = None  # This folder, and those below it.
    hosts: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()  # Role ids, or the names of bodies.
    statuses: tuple[Status, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    search: str = ""


class Problem(Struct, frozen=True):
    """A file or folder that could not be read, in whole or in part."""

    host: str
    path: str
    problem: str
