"""Gathers what the proof rule needs to know about a worker: its pin, and the names accepted for it."""

from msgspec import structs

from orrery_engine.core.bodies import Body, body_of
from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.launches import Launched, launch_of
from orrery_engine.evidence.names import accepted_names
from orrery_engine.evidence.proof import Proof
from orrery_engine.evidence.roles import RoleBook, Ruling, not_exact, unpinned
from orrery_engine.evidence.rule import Family, judge
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.base import Host

FROM_FLAGS = "flags"
NO_FLAGS = Pin()


class Examiner:
    """Sees the role files and accepted names of one moment, so make a new one for each pass."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.roles = RoleBook(context)
        self._names = accepted_names(context)

    def stamp(self, host: Host, workspace: str) -> str:
        """Changes whenever the same logs might be judged differently."""
        return self.roles.stamp(host, workspace) + repr(self._names)

    def examine(self, family: Family, flags: Pin = NO_FLAGS, *, review: bool = False) -> Proof:
        """Each flag beats the same field of the role file. With no flags, Sol's work is judged as a review."""
        worker = family.worker
        host = HOSTS[worker.host]
        if launch := self._launch(worker):
            family = structs.replace(family, worker=launch.completing(worker))
            review = review or (flags == NO_FLAGS and body_of(launch.role) is Body.SOL)
            pin = structs.replace(launch.pin, model=launch.model and host.exact_model(launch.model))
            return self._judge(family, host, Ruling(pin), flags, review)
        review = review or (flags == NO_FLAGS and body_of(worker.role) is Body.SOL)
        ruling = self.roles.at(worker.started, host, worker.roles_from, flags.role or worker.role)
        proof = self._judge(family, host, ruling, flags, review)
        if ruling.since and False in proof.matches:
            if not ruling.certain:
                return self._judge(family, host, unpinned("the role file was changed outside Orrery"), flags, review)
            loaded = host.roles_loaded_at(worker)
            if loaded is not None and ruling.since > loaded.timestamp():
                stale = unpinned("the role file changed during the chat", "Restart the host to load it.")
                return self._judge(family, host, stale, flags, review)
        return proof

    def hold_to(self, family: Family, pin: Pin, *, review: bool) -> Proof:
        """To this pin alone, whatever the role files say."""
        host = HOSTS[family.worker.host]
        if launch := self._launch(family.worker):
            family = structs.replace(family, worker=launch.completing(family.worker))
        exact = structs.replace(pin, model=host.exact_model(pin.model or ""))
        return self._judge(family, host, Ruling(exact), NO_FLAGS, review)

    def _launch(self, worker: Observation) -> Launched | None:
        return None if worker.native else launch_of(self._context, worker.host, worker.id)

    def _judge(self, family: Family, host: Host, ruling: Ruling, flags: Pin, review: bool) -> Proof:
        pin = ruling.pin
        if flags != NO_FLAGS:
            model = host.exact_model(flags.model) if flags.model else pin.model
            if flags.model and model is None:
                ruling = not_exact(flags.model)
            pin = Pin(flags.role or pin.role, model, flags.effort or pin.effort, pin.source)
            if flags.model or pin.source is None:
                pin = structs.replace(pin, source=FROM_FLAGS)
        return judge(
            family,
            pin,
            review=review,
            accepted_names=[name.served for name in self._names if (name.host, name.pinned) == (host.name, pin.model)],
            advice=host.advice,
            why_unpinned=ruling.why_unpinned,
        )
