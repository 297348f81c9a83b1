"""The proof rule: a pin held against every turn. Pure, and the only place that decides a status."""

import re
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct, structs

from orrery_engine.core.observation import Ending, Observation, Turns
from orrery_engine.core.pins import Advice, Evidence, Pin, Slip
from orrery_engine.core.text import plural, short_id
from orrery_engine.evidence.proof import Proof, Reason, Status, Verdict
from orrery_engine.evidence.verdict import read_verdict

_DATE_SUFFIX = re.compile(r"[-@]20\d\d(-?)(?:0[1-9]|1[0-2])\1(?:0[1-9]|[12]\d|3[01])")
_GRAVEST_FIRST = (Status.MISMATCH, Status.UNOBSERVABLE, Status.INCOMPLETE, Status.UNPINNED)

# For what a host has no advice of its own on.
_ADVICE = {
    Slip.NO_ROLE: Advice("The parent did not delegate to this role.", "Have the parent name the role when it spawns."),
    Slip.SERVER: Advice(
        "The provider, or a gateway before it, answered as another model.",
        "If that is another name for the pinned model, accept it with `orrery names accept`.",
    ),
    Slip.HANDOFF: Advice(
        "The worker passed work to an agent that the pin does not bind.",
        "Tell the worker not to delegate, and run it again.",
    ),
    Slip.DRIFT: Advice("The pin was lost after the first turn, as on a resume.", "Start a new worker."),
    Slip.FORK: Advice("It was started with a copy of its parent's history.", "Start a new reviewer with none."),
}


class Family(Struct, frozen=True):
    """A worker, and every agent that it handed work to at any depth."""

    worker: Observation
    descendants: tuple[Observation, ...] = ()
    missing_logs: int = 0


def judge(
    family: Family,
    pin: Pin,
    *,
    review: bool = False,
    accepted_names: Collection[str] = (),
    advice: Mapping[Slip, Advice] | None = None,
    why_unpinned: Reason | None = None,
) -> Proof:
    """`accepted_names` are the server's names that a person has accepted for this pin."""
    worker = family.worker
    check = _Check(pin, accepted_names, advice or {})
    reasons = [*check.role(worker), *check.routing(worker), *_gaps(worker, pin), *_unfinished(worker)]
    for agent in family.descendants:
        found = [*check.routing(agent, handed_on=True), *_gaps(agent, pin)]
        if agent.ending is Ending.OPEN:
            found += _unfinished(agent)
        reasons += [_about(agent, reason) for reason in found]
    if family.missing_logs and worker.ending is Ending.FINISHED:
        message = f"it handed work to {plural(family.missing_logs, 'agent')} with no log"
        reasons.append(Reason(Status.UNOBSERVABLE, "log", message, cure="Restore the log, or run the work again."))
    verdict = read_verdict(worker.report) if review else None
    if review:
        reasons += check.review(family, verdict)
    if pin.model is None:
        reasons.append(why_unpinned or Reason(Status.UNPINNED, "pin", "no model is pinned"))
    reasons.sort(key=lambda reason: _GRAVEST_FIRST.index(reason.status))
    status = reasons[0].status if reasons else Status.PROVEN
    return Proof(
        id=worker.id,
        host=worker.host,
        status=status,
        evidence=_grade(family),
        verdict=verdict if status in (Status.PROVEN, Status.UNPINNED) else None,
        review=review,
        reasons=tuple(reasons),
        pin=pin,
        matches=tuple(not check.differences(turns, worker) if pin.model else None for turns in worker.turns),
        observed=worker,
        handed_to=family.descendants,
    )


class _Check(Struct, frozen=True):
    pin: Pin
    accepted_names: Collection[str]
    advice: Mapping[Slip, Advice]

    def role(self, worker: Observation) -> Iterator[Reason]:
        not_yet_known = worker.role is None and (worker.awaits_delegation or worker.damage)
        if self.pin.role is not None and worker.role != self.pin.role and not not_yet_known:
            message = f"role: pinned {self.pin.role}, ran {f'as {worker.role}' if worker.role else 'with none'}"
            reason = Reason(Status.MISMATCH, "role", message, turn=1, pinned=self.pin.role, observed=worker.role)
            yield self._advised(reason) if worker.role else self._advised(reason, Slip.NO_ROLE)

    def differences(self, turns: Turns, agent: Observation) -> dict[str, str | None]:
        """Each field that differs, with what ran."""
        model, effort = self.pin.model, self.pin.effort
        differing: dict[str, str | None] = {}
        if model is not None and turns.model not in (None, model):
            differing["model"] = turns.model
        elif model is not None and turns.served is not None and not self._is_name_for(model, turns.served):
            differing["served"] = turns.served
        if effort is not None and agent.effort_logged and (turns.effort or "").lower() != effort.lower():
            differing["effort"] = turns.effort
        return differing

    def routing(self, agent: Observation, *, handed_on: bool = False) -> Iterator[Reason]:
        """The first turn on which each field differs."""
        reported = set()
        number = 1
        for turns in agent.turns:
            for field, observed in self.differences(turns, agent).items():
                if field not in reported:
                    reported.add(field)
                    reason = self._difference(field, observed, number)
                    slips = (Slip.HANDOFF,) if handed_on and field != "served" else _slips(field, number, agent)
                    yield self._advised(reason, *slips)
            number += turns.count

    def review(self, family: Family, verdict: Verdict | None) -> Iterator[Reason]:
        worker = family.worker
        if worker.forked:
            yield self._advised(Reason(Status.MISMATCH, "fresh", "not fresh: it saw its parent's history"), Slip.FORK)
        if worker.follow_ups:
            message = f"not fresh: it was given {plural(worker.follow_ups, 'follow-up')}"
            cause = "A reviewer that is asked again can be talked round."
            yield Reason(Status.MISMATCH, "fresh", message, cause, "Start a new reviewer for every review.")
        if writes := [target for agent in (worker, *family.descendants) for target in agent.writes]:
            more = f" and {len(writes) - 1} more" if len(writes) > 1 else ""
            message = f"the reviewer wrote {writes[0].removeprefix(f'{worker.workspace}/')}{more}"
            yield self._advised(Reason(Status.MISMATCH, "writes", message, observed=writes[0]), Slip.WROTE)
        if verdict is None and worker.ending is Ending.FINISHED and not worker.damage:
            cause = "Its report states no verdict, hedges, or states more than one."
            cure = "Ask a new reviewer to end with one line: VERDICT: ship, fix-first or rethink."
            yield Reason(Status.MISMATCH, "verdict", "no single verdict", cause, cure)

    def _is_name_for(self, model: str, served: str) -> bool:
        if served == model or served in self.accepted_names:
            return True
        return served.startswith(model) and _DATE_SUFFIX.fullmatch(served, len(model)) is not None

    def _difference(self, field: str, observed: str | None, turn: int) -> Reason:
        pinned = self.pin.effort if field == "effort" else self.pin.model
        if field == "served":
            message = f"model: pinned {pinned}, the server answered as {observed} from turn {turn}"
        else:
            message = f"{field}: pinned {pinned}, ran {observed or 'with none'} from turn {turn}"
        return Reason(Status.MISMATCH, field, message, turn=turn, pinned=pinned, observed=observed)

    def _advised(self, reason: Reason, *slips: Slip) -> Reason:
        for slip in slips:
            if advice := self.advice.get(slip) or _ADVICE.get(slip):
                return structs.replace(reason, cause=advice.cause, cure=advice.cure)
        return reason


def _slips(field: str, turn: int, agent: Observation) -> tuple[Slip, ...]:
    """The likely explanations, best first."""
    if field == "served":
        return (Slip.SERVER,)
    plain, by_parent = (
        (Slip.MODEL, Slip.PARENT_SET_MODEL) if field == "model" else (Slip.EFFORT, Slip.PARENT_SET_EFFORT)
    )
    if not agent.native and (turn == 1 or agent.follow_ups):
        return (Slip.HEADLESS, plain)
    if turn > 1:
        return (Slip.DRIFT,)
    if field in agent.overridden:
        return (by_parent, plain)
    return (plain,) if agent.role else (Slip.NO_ROLE,)


def _gaps(agent: Observation, pin: Pin) -> Iterator[Reason]:
    if agent.damage:
        cause = "What cannot be read could hide a turn."
        yield Reason(Status.UNOBSERVABLE, "log", f"the log cannot be trusted: {agent.damage}", cause, "Run it again.")
    elif not agent.turns and (agent.ending is Ending.FINISHED or agent.tool_calls or agent.tokens.total):
        cause = "The log is in a format that this version of Orrery does not understand."
        yield Reason(Status.UNOBSERVABLE, "log", "the log shows no turn", cause, "Upgrade Orrery.")
    elif pin.effort is not None and agent.turns and not agent.effort_logged:
        cause = "This host, or this version of it, does not log the effort."
        yield Reason(Status.UNOBSERVABLE, "effort", "the log does not show the effort", cause, "Pin the model alone.")


def _unfinished(agent: Observation) -> Iterator[Reason]:
    if agent.ending is Ending.OPEN:
        cause = "It is still working, or its host was killed."
        yield Reason(Status.INCOMPLETE, "ending", "no end is logged", cause, "Wait for it, or run it again.")
    elif agent.ending is not Ending.FINISHED:
        message = f"{agent.ending}: {agent.error}" if agent.error else f"{agent.ending} before it finished"
        yield Reason(Status.INCOMPLETE, "ending", message, cure="Run it again with the same pin.")


def _about(agent: Observation, reason: Reason) -> Reason:
    message = f"in {agent.role or 'agent'} {short_id(agent.id)}, which it handed work to: {reason.message}"
    return structs.replace(reason, message=message, agent=agent.id)


def _grade(family: Family) -> Evidence | None:
    turns = [turns for agent in (family.worker, *family.descendants) for turns in agent.turns]
    if not turns:
        return None
    return Evidence.SERVER_REPORTED if all(entry.served for entry in turns) else Evidence.HOST_RECORDED
