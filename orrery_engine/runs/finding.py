"""Finds the agents that served a run, in the hosts' logs, and proves them. The parent's word decides nothing."""

import os
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import structs

from orrery_engine.core.bodies import Body, body_of
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Ending, Observation
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.examiner import Examiner
from orrery_engine.evidence.inquiry import Inquiry
from orrery_engine.evidence.launches import Launched, launches_for
from orrery_engine.evidence.proof import Proof, Reason, Status
from orrery_engine.hosts import HOSTS
from orrery_engine.runs import store
from orrery_engine.runs.packets import marker, tag
from orrery_engine.runs.records import Checked, Proved, Reviewed, ReviewKind, Run, Seat
from orrery_engine.runs.territory import Territory

LOG_LAG_SECONDS = (0.1, 0.3, 0.8)  # Hosts write a worker's last rows after they have told its parent.


def patiently(look: Callable[[], list[Proof]], since: datetime) -> list[Proof]:
    """Looks again for a moment, unless the last agent has plainly ended since then."""
    for pause in LOG_LAG_SECONDS:
        proofs = look()
        seen = proofs[-1].observed if proofs and proofs[-1].status is not Status.UNOBSERVABLE else None
        if seen and seen.ending in (Ending.FINISHED, Ending.FAILED) and seen.updated and seen.updated >= since:
            return proofs
        time.sleep(pause)
    return look()


def written_by(agents: list[Observation], folder: str) -> set[str]:
    """Logged writes: relative if they are in `folder`, else absolute."""
    paths = set()
    for agent in agents:
        for target in agent.writes:
            parent, name = os.path.split(os.path.normpath(os.path.join(agent.workspace or folder, target)))
            paths.add(os.path.join(os.path.realpath(parent.replace("\0", "")), name).removeprefix(f"{folder}/"))
    return paths


class Finder:
    """For one look at the logs."""

    def __init__(self, context: Context, run: Run, seat: Seat) -> None:
        self._context, self._run, self._seat = context, run, seat
        self._host = HOSTS[seat.client]
        self._inquiry = Inquiry(context, self._host)
        self._examiner = Examiner(context)
        self._workers: list[Observation] | None = None

    def implementers(self, named: str | None) -> list[Proof]:
        """Naming one settles a doubt. It never hides another that also worked on the run."""
        run = self._run
        launches = [each for each in launches_for(self._context, run.id) if body_of(each.role) is not Body.SOL]
        proofs = [self.launched(each) for each in launches if each.claims_success or self.observed(each.id)]
        known = {proof.id for proved in run.each(Proved) for proof in proved.proofs} - {each.id for each in launches}
        recent = self._recent(run.opened)
        territory = Territory(run.spec.files, run.hooks)
        for worker in recent:
            if body_of(worker.role) is not Body.SOL and self._served(worker, territory):
                known.add(worker.id)
        if named and named not in {each.id for each in launches}:
            known.add(self._named(named, recent, "the run was opened"))
        proofs += [self.native(agent) for agent in known]
        if not any(proof.observed and (proof.observed.updated or run.opened) >= run.since for proof in proofs):
            untagged = [w for w in recent if w.id not in known and body_of(w.role) in (Body.TERRA, Body.ASTRA)]
            proofs += self._only_one([w for w in untagged if (w.started or run.since) >= run.since])
        # One that a worker handed work to is part of that worker's proof.
        below = {agent.id for proof in proofs for agent in proof.handed_to}
        return sorted((proof for proof in proofs if proof.id not in below), key=self._last_active)

    def advisors(self, kind: ReviewKind, named: str | None) -> list[Proof]:
        """All that were given this packet and have not been heard, oldest first, so that none can be passed over."""
        heard = {review.proof.id for review in self._run.each(Reviewed)}
        if named in heard:
            raise OrreryError(f"The advisor {named} was used already.", "Every review needs a fresh one.")
        checked = self._run.last(Checked)
        since, occasion = (checked.at, "the checks") if kind == "final" and checked else (self._run.opened, "it opened")
        recent = [worker for worker in self._recent(since) if worker.id not in heard]
        asked = [worker.id for worker in recent if self._is_tagged(worker, self._run, kind)]
        if named and self._named(named, recent, occasion) not in asked:
            raise OrreryError(
                f"{named} was not given this review's packet.", "Call review_run without workerId for it."
            )
        return sorted((self.native(agent, review=True) for agent in asked), key=self._last_active)

    def observed(self, agent_id: str) -> Observation | None:
        return family.worker if (family := self._inquiry.family(agent_id)) else None

    def launched(self, launch: Launched, *, review: bool = False) -> Proof:
        return self._proof(launch.id, structs.replace(self._seat.pin, role=launch.role), review)

    def native(self, agent_id: str, *, review: bool = False) -> Proof:
        return self._proof(agent_id, self._seat.pin, review)

    def _proof(self, agent_id: str, pin: Pin, review: bool) -> Proof:
        if family := self._inquiry.family(agent_id):
            return self._examiner.hold_to(family, structs.replace(pin, source=self._run.id), review=review)
        reason = Reason(Status.UNOBSERVABLE, "log", "it left no log", "The host may have been told to keep none.")
        return Proof(id=agent_id, host=self._host.name, status=reason.status, review=review, reasons=(reason,), pin=pin)

    def _recent(self, since: datetime) -> list[Observation]:
        """Native workers that no other run has used."""
        if self._workers is None:
            self._workers = self._inquiry.workers_since(self._run.opened) if self._seat.role else []
        workers = [w for w in self._workers if w.started and w.started > since - timedelta(milliseconds=1)]
        return [w for w in workers if store.run_served_by(self._context, w.host, w.id) in (None, self._run.id)]

    def _served(self, worker: Observation, territory: Territory) -> bool:
        if self._is_tagged(worker, self._run):
            return True
        own = (path for path in written_by([worker], self._run.folder) if not path.startswith("/"))
        return any(path in territory for path in own) and not self._serves_another(worker)

    def _is_tagged(self, worker: Observation, run: Run, kind: ReviewKind | None = None) -> bool:
        return tag(run, kind) in (worker.title or "") or self._host.was_told(worker, marker(run, kind))

    def _serves_another(self, worker: Observation) -> bool:
        others = store.open_at_or_after(self._context, self._run.workspace, self._run.opened)
        return any(self._is_tagged(worker, other) for other in others if other.id != self._run.id)

    def _is_here(self, worker: Observation) -> bool:
        folder = Path(os.path.realpath((worker.workspace or "/").replace("\0", "")))
        return folder.is_relative_to(self._run.folder)

    def _only_one(self, workers: list[Observation]) -> list[Proof]:
        """For a parent that left the run's id out."""
        fitting = [w for w in workers if self._is_here(w) and not self._serves_another(w)]
        if len(fitting) > 1:
            ids = ", ".join(worker.id for worker in fitting[:5])
            raise OrreryError(f"unobservable: {len(fitting)} agents could be meant: {ids}.", "Pass one as workerId.")
        return [self.native(worker.id) for worker in fitting]

    def _named(self, name: str, recent: list[Observation], occasion: str) -> str:
        """By its id, or by the task name that Codex gives its parent."""
        fitting = [w for w in recent if name == w.id or (w.title and name.rpartition("/")[2] == w.title)]
        if len(fitting) == 1 and self._is_here(fitting[0]):
            return fitting[0].id
        if served := store.run_served_by(self._context, self._host.name, name):
            raise OrreryError(f"{name} was used already, by the run {served}.", "Start a fresh one.")
        cause = f"{name} is not one agent that {self._host.title} spawned in this workspace after {occasion}."
        raise OrreryError(cause, "Start a fresh one, and leave workerId out.")

    def _last_active(self, proof: Proof) -> datetime:
        return (proof.observed and proof.observed.updated) or self._run.opened
