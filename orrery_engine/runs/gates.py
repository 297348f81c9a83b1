"""The gates: one table of transitions, and how each piece of evidence is read. Pure."""

from enum import Enum, auto
from typing import NamedTuple

from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed
from orrery_engine.evidence.proof import Proof, Status, Verdict
from orrery_engine.runs import records as on
from orrery_engine.runs.records import AnyEvent, Run, State, digest_of, verdict_of, verdicts
from orrery_engine.runs.spec import Lane

MOST_ROUNDS = 3
MOST_VOID_REVIEWS = 3  # Or a reviewer could be asked until one agrees.
_ROUTING = ("role", "model", "served", "effort")


class Signal(Enum):
    PLACED = auto()
    PROVEN = auto()
    REWORKED = auto()
    UNFINISHED = auto()
    IN_SCOPE = auto()
    UNCLAIMED = auto()
    OUT_OF_SCOPE = auto()
    CLAIMED = auto()
    FAILURE_CLAIMED = auto()
    CHECKS_PASSED = auto()
    LUNA_PASSED = auto()
    CHECKS_FAILED = auto()
    CONSULTED = auto()
    SHIP = auto()
    FIX_FIRST = auto()
    NO_VERDICT = auto()
    EDITED = auto()
    CORRECTED = auto()
    ACCEPT = auto()
    AUTHORISED = auto()
    STOP = auto()
    REVERTED = auto()


_AFTER_PROOF = (State.SCOPE, State.CHECKS, State.REVIEW, State.ACCEPT)
_OPEN = (State.IMPLEMENT, *_AFTER_PROOF)
_BACK = (Signal.OUT_OF_SCOPE, Signal.CHECKS_FAILED, Signal.FIX_FIRST, Signal.CORRECTED)

TRANSITIONS: dict[tuple[State, Signal], State] = {
    (State.IMPLEMENT, Signal.PLACED): State.IMPLEMENT,
    (State.IMPLEMENT, Signal.PROVEN): State.SCOPE,
    (State.IMPLEMENT, Signal.FAILURE_CLAIMED): State.CHECKS,
    **{(state, Signal.PROVEN): state for state in _AFTER_PROOF},
    **{(state, Signal.REWORKED): State.SCOPE for state in _AFTER_PROOF},
    **{(state, Signal.UNFINISHED): State.IMPLEMENT for state in _OPEN},
    **{(state, Signal.IN_SCOPE): State.CHECKS for state in (State.SCOPE, State.CHECKS)},
    **{(state, Signal.UNCLAIMED): State.SCOPE for state in (State.SCOPE, State.CHECKS)},
    **{(state, Signal.OUT_OF_SCOPE): State.IMPLEMENT for state in (State.SCOPE, State.CHECKS)},
    (State.CHECKS, Signal.CHECKS_PASSED): State.REVIEW,
    (State.CHECKS, Signal.LUNA_PASSED): State.ACCEPT,
    (State.CHECKS, Signal.CHECKS_FAILED): State.IMPLEMENT,
    (State.REVIEW, Signal.SHIP): State.ACCEPT,
    **{(state, Signal.FIX_FIRST): State.IMPLEMENT for state in (State.REVIEW, State.ACCEPT)},
    **{(state, Signal.EDITED): State.CHECKS for state in (State.CHECKS, State.REVIEW, State.ACCEPT)},
    (State.ACCEPT, Signal.CORRECTED): State.IMPLEMENT,
    (State.ACCEPT, Signal.ACCEPT): State.ACCEPTED,
    **{(state, signal): state for state in _OPEN for signal in (Signal.CLAIMED, Signal.CONSULTED, Signal.NO_VERDICT)},
    **{(state, Signal.STOP): State.STOPPED for state in _OPEN},
    (State.ACCEPTED, Signal.AUTHORISED): State.ACCEPTED,
    (State.STOPPED, Signal.REVERTED): State.STOPPED,
}
_DUE = {
    State.IMPLEMENT: "The worker and its proof are due: spawn it or call launch_run, then prove_run.",
    State.SCOPE: "Scope and checks are due: call verify_run.",
    State.CHECKS: "The checks are due: call verify_run.",
    State.REVIEW: "Sol's review is due: call review_run with kind final.",
    State.ACCEPT: "Acceptance is due: call accept_run.",
    State.ACCEPTED: "It is accepted. Open a new run for more work.",
    State.STOPPED: "It is stopped. Open a new run.",
}


class Reading(NamedTuple):
    signal: Signal
    why: str | None = None


class OutOfOrderError(OrreryError):
    def __init__(self, run: Run, cause: str | None = None) -> None:
        cause = cause or ("That step is not due." if run.is_open else "It has ended.")
        consult = "A consult is due: call review_run with kind consult."
        due = consult if run.state is State.REVIEW and lacks_consult(run) else _DUE[run.state]
        super().__init__(f"{run.id}: {cause}" + (f" ({run.setback})" if run.setback else ""), due)


def advance(run: Run, event: AnyEvent) -> Run:
    """The run after the event. Raises OutOfOrderError."""
    signal, why = read(run, event)
    require(run, signal)
    state = TRANSITIONS[run.state, signal]
    settles = signal in (Signal.IN_SCOPE, Signal.CONSULTED) or (signal, state) == (Signal.CLAIMED, State.SCOPE)
    if why is None and state is run.state and not settles:
        why = run.setback
    events = [*run.events, structs.replace(event, round=run.round)]
    stopped_in = run.state if signal is Signal.STOP else run.stopped_in
    run = structs.replace(run, state=state, setback=why, stopped_in=stopped_in, events=events)
    if signal in _BACK and run.round == MOST_ROUNDS:
        return structs.replace(run, state=State.STOPPED, setback=f"{MOST_ROUNDS} rounds were not enough: {why}")
    if signal in _BACK:
        return structs.replace(run, round=run.round + 1, since=event.at, sent_back=why)
    if signal is Signal.FAILURE_CLAIMED:
        return structs.replace(run, round=run.round - 1, since=run.opened)
    return run


def require(run: Run, signal: Signal) -> None:
    if (run.state, signal) not in TRANSITIONS:
        raise OutOfOrderError(run)


def require_review(run: Run, kind: on.ReviewKind) -> None:
    require(run, Signal.SHIP if kind == "final" else Signal.CONSULTED)
    if kind == "final" and lacks_consult(run):
        raise OutOfOrderError(run, "Astra's work needs a consult before the final review.")


def claimable(run: Run) -> list[str]:
    """The outside changes that wait for a person."""
    scoped, checked = run.last(on.Scoped), run.last(on.Checked)
    if run.state is State.SCOPE and scoped and scoped.round == run.round:
        return sorted(set(scoped.unclaimed) - run.claimed)
    blamed_on_checks = run.state is State.IMPLEMENT and checked and checked.round == run.round - 1
    return sorted(set(checked.touched) - run.claimed) if checked and blamed_on_checks else []


def lacks_consult(run: Run) -> bool:
    return run.lane is Lane.HIGH and not verdicts(run, "consult")


def read(run: Run, event: AnyEvent) -> Reading:
    match event:
        case on.Proved():
            return _proof(run, event)
        case on.Scoped():
            return _scope(event)
        case on.Checked():
            return _checks(run, event)
        case on.Reviewed():
            return _review(run, event)
        case on.Edited():
            return Reading(Signal.EDITED, f"edited after the checks: {listed(event.paths)}")
        case on.Claimed():
            return _claim(run, event)
        case on.Accepted():
            _require_same_contents(run, event.digest)
            return Reading(Signal.ACCEPT)
        case on.Stopped():
            return Reading(Signal.STOP, event.reason)
        case on.Reverted():
            return Reading(Signal.REVERTED)
    if run.lane is not Lane.LUNA:
        raise OutOfOrderError(run, "That step is only for Luna.")
    if isinstance(event, on.Corrected):
        return Reading(Signal.CORRECTED, "the parent asked for corrections")
    return Reading(Signal.PLACED if isinstance(event, on.Placed) else Signal.AUTHORISED)


def _proof(run: Run, event: on.Proved) -> Reading:
    for proof in event.proofs:
        if proof.status not in (Status.PROVEN, Status.INCOMPLETE):
            return Reading(Signal.STOP, _fault(proof))
    latest = event.proofs[-1] if event.proofs else None
    if latest is None or latest.observed is None:
        return Reading(Signal.UNFINISHED, "no worker was found")
    if latest.status is Status.INCOMPLETE:
        return Reading(Signal.UNFINISHED, _fault(latest))
    if (latest.observed.updated or run.opened) < run.since:
        return Reading(Signal.UNFINISHED, "the worker has done nothing since the run went back to it")
    # An earlier try that failed or was killed is over. One that worked beside this one may still be writing.
    for proof in event.proofs[:-1]:
        other = proof.observed
        if other and other.ending == "open" and (other.updated or run.opened) > (latest.observed.started or run.opened):
            return Reading(Signal.UNFINISHED, f"another worker, {proof.id}, has not ended")
    if run.state in (State.CHECKS, State.REVIEW, State.ACCEPT) and _doings(event) != _doings(run.last(on.Proved)):
        return Reading(Signal.REWORKED, "the worker has done more since its scope was checked")
    return Reading(Signal.PROVEN)


def _doings(proved: on.Proved | None) -> list[object]:
    agents = (agent for proof in (proved.proofs if proved else ()) for agent in (proof.observed, *proof.handed_to))
    return [(agent.id, agent.tool_calls, agent.writes) for agent in agents if agent]


def _scope(event: on.Scoped) -> Reading:
    if event.strays:
        return Reading(Signal.OUT_OF_SCOPE, f"out of scope: the worker wrote {listed(event.strays)}")
    if not event.contents:
        return Reading(Signal.OUT_OF_SCOPE, "the diff is empty: none of the run's files changed since it opened")
    if not event.worker_could_write:
        return Reading(Signal.OUT_OF_SCOPE, "the worker wrote nothing, so the changes are someone else's")
    if event.unclaimed:
        return Reading(Signal.UNCLAIMED, f"changed outside the scope, and unclaimed: {listed(event.unclaimed)}")
    return Reading(Signal.IN_SCOPE)


def _checks(run: Run, event: on.Checked) -> Reading:
    _require_same_contents(run, event.digest)
    for result in event.results:
        if result.exit_code != 0:
            return Reading(Signal.CHECKS_FAILED, f"a check failed: `{result.command}` {result.ending}")
    if [result.command for result in event.results] != run.spec.verification:
        return Reading(Signal.CHECKS_FAILED, "not every check ran")
    if event.touched:
        return Reading(Signal.CHECKS_FAILED, f"the checks changed files outside the scope: {listed(event.touched)}")
    if event.rewritten:
        earlier = [each for each in run.each(on.Checked) if each.round == run.round and each.rewritten]
        signal = Signal.CHECKS_FAILED if len(earlier) >= 2 else Signal.EDITED
        return Reading(signal, f"changed while the checks ran: {listed(event.rewritten)}")
    return Reading(Signal.LUNA_PASSED if run.lane is Lane.LUNA else Signal.CHECKS_PASSED)


def _review(run: Run, event: on.Reviewed) -> Reading:
    proof, verdict = event.proof, verdict_of(run, event)
    if verdict not in (Verdict.FIX_FIRST, Verdict.RETHINK):  # An objection is heard even out of turn.
        require_review(run, event.kind)
    if event.kind == "final":
        _require_same_contents(run, event.digest)
    if any(earlier.proof.id == proof.id for earlier in run.each(on.Reviewed)):
        raise OutOfOrderError(run, f"The advisor {proof.id} was used already; every review needs a fresh one.")
    if substituted := [r for r in proof.reasons if r.status is Status.MISMATCH and r.field in _ROUTING]:
        return Reading(Signal.STOP, f"Sol: mismatch: {substituted[0].message}")
    if proof.status is Status.INCOMPLETE:
        return Reading(Signal.NO_VERDICT, f"Sol: {_fault(proof)}")
    if verdict is None:
        return _void(run, event)
    if verdict is Verdict.RETHINK:
        return Reading(Signal.STOP, "Sol says rethink")
    if event.kind == "consult":
        return Reading(Signal.CONSULTED)
    return Reading(Signal.SHIP) if verdict is Verdict.SHIP else Reading(Signal.FIX_FIRST, "Sol says fix-first")


def why_void(run: Run, review: on.Reviewed) -> str:
    if review.proof.reasons:
        return review.proof.reasons[0].message
    if review.changed:
        return f"changed during the review: {listed(review.changed)}"
    return f"Sol was {review.isolation}, and the profile asks for {run.minimum_readonly}"


def _void(run: Run, event: on.Reviewed) -> Reading:
    why = why_void(run, event)
    finished = (each for each in run.each(on.Reviewed) if each.proof.status is not Status.INCOMPLETE)
    if sum(verdict_of(run, each) is None for each in finished) + 1 >= MOST_VOID_REVIEWS:
        return Reading(Signal.STOP, f"{MOST_VOID_REVIEWS} reviews were void: {why}")
    tree_moved = event.kind == "final" and event.changed
    return Reading(Signal.EDITED if tree_moved else Signal.NO_VERDICT, f"the review is void: {why}")


def _claim(run: Run, event: on.Claimed) -> Reading:
    """What looked like a check's doing may have been a person's edit at the same time."""
    last = next((each for each in reversed(run.events) if not isinstance(each, on.Claimed)), None)
    if isinstance(last, on.Checked) and last.touched and run.state is State.IMPLEMENT:
        passed = all(result.exit_code == 0 for result in last.results)
        if passed and set(last.touched) <= run.claimed | set(event.paths):
            return Reading(Signal.FAILURE_CLAIMED)
    return Reading(Signal.CLAIMED)


def _require_same_contents(run: Run, digest: str | None) -> None:
    if digest != digest_of(run.contents):
        raise OutOfOrderError(run, "That is about other contents than those last verified.")


def _fault(proof: Proof) -> str:
    return f"{proof.status}: {proof.reasons[0].message}" if proof.reasons else proof.status
