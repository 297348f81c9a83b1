"""The words and signs in which every interface tells of a run."""

from enum import StrEnum

from orrery_engine.core.context import Context
from orrery_engine.core.text import listed, plural
from orrery_engine.evidence.wording import Mark, Tone, routing, whereabouts
from orrery_engine.runs import records as on
from orrery_engine.runs.records import AnyEvent, Run, State, verdict_of, verdicts
from orrery_engine.runs.spec import Lane

GATES = ("preflight", "implement", "proof", "scope", "checks", "review", "accept")


class Passage(StrEnum):
    PASSED = "passed"
    DUE = "due"
    FAILED = "failed"
    PENDING = "pending"
    SKIPPED = "skipped"


PASSAGE_MARKS = {
    Passage.PASSED: Mark("✓", "passed", Tone.GOOD),
    Passage.DUE: Mark("●", "due", Tone.LIVE),
    Passage.FAILED: Mark("✗", "failed", Tone.BAD),
    Passage.PENDING: Mark("○", "pending", Tone.QUIET),
    Passage.SKIPPED: Mark("–", "skipped", Tone.QUIET),
}
WAITS = Mark("!", "waits", Tone.WARNING)
_ENDINGS = {State.ACCEPTED: Mark("✓", "accepted", Tone.GOOD), State.STOPPED: Mark("✗", "stopped", Tone.BAD)}
_GATE_OF = {on.Proved: "proof", on.Scoped: "scope", on.Checked: "checks", on.Reviewed: "review"}


def mark_of(run: Run, *, waits: bool = False) -> Mark:
    if run.last(on.Reverted):
        return Mark("↶", "reverted", Tone.QUIET)
    return _ENDINGS.get(run.state) or (WAITS if waits else Mark("●", run.state.value, Tone.LIVE))


def passages(run: Run) -> dict[str, Passage]:
    """Each gate, in the present round."""
    here, passage = run.state.value, Passage.DUE
    if run.state is State.STOPPED:
        last = next(event for event in reversed(run.events) if not isinstance(event, on.Reverted))
        passage = Passage.FAILED
        here = _GATE_OF.get(type(last)) or (run.stopped_in or State.IMPLEMENT).value
        if isinstance(last, on.Reviewed) and last.kind == "consult":
            here = (run.stopped_in or State.IMPLEMENT).value
    reached = GATES.index(here) if here in GATES else len(GATES)
    gates = {
        gate: Passage.PASSED if number < reached else passage if number == reached else Passage.PENDING
        for number, gate in enumerate(GATES)
    }
    return gates | ({"review": Passage.SKIPPED} if run.lane is Lane.LUNA else {})


def latest_verdict(run: Run) -> str | None:
    heard = verdicts(run, "final") or [each for each in verdicts(run, "consult") if each[0] == "rethink"]
    return heard[-1][0].value if heard else None


def summary_of(run: Run) -> dict[str, object]:
    return {
        "runId": run.id,
        "state": run.state,
        "verdict": latest_verdict(run),
        "reason": run.setback,
        "lane": run.lane,
        "title": run.spec.title,
        "round": run.round,
        "gates": passages(run),
        "workspace": run.workspace,
        "opened": run.opened,
    }


def preview_of(context: Context, run: Run) -> list[tuple[str, str]]:
    """What a person agrees to by starting it, as labels and values."""
    seats = {run.body.title(): run.worker} | ({} if run.lane is Lane.LUNA else {"Sol": run.advisor})
    return [
        ("Task", run.spec.title),
        ("In", context.abbreviate(run.workspace)),
        *(
            (name, f"{routing(seat.model, seat.effort)} on {seat.client}{whereabouts(seat.account)}")
            for name, seat in seats.items()
        ),
        ("Files", listed(run.spec.files, 200)),
        *(("Runs", command) for command in run.spec.verification),
    ]


def story_of(run: Run, event: AnyEvent) -> str:
    """One line, for the run as the event left it."""
    match event:
        case on.Proved(proofs=[*_, proof]) if run.is_open and run.state is not State.IMPLEMENT:
            return f"Proof: {run.body.title()} ran {routing(proof.pin.model, proof.pin.effort)} ({proof.evidence})"
        case on.Scoped() if run.state is State.CHECKS:
            return f"Scope: {plural(len(event.contents), 'file')} changed, all its own"
        case on.Checked() if run.state in (State.REVIEW, State.ACCEPT):
            return f"Checks: {plural(len(event.results), 'command')} passed"
        case on.Reviewed() if verdict := verdict_of(run, event):
            return f"{'Review' if event.kind == 'final' else 'Consult'}: Sol says {verdict}"
        case on.Placed():
            return f"Luna works in {event.folder}"
        case on.Claimed() | on.Reverted():
            return f"{type(event).__name__}: {listed(event.paths)}"
        case on.Accepted():
            return "Accepted"
        case on.Authorised():
            return "The pull request is authorised"
    return f"{_GATE_OF.get(type(event), type(event).__name__).capitalize()}: {run.setback}"
