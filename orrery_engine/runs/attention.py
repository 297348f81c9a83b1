"""What a run needs from a person, as the command and the dashboard both tell it."""

from collections.abc import Iterable

from orrery_engine.runs.gates import claimable
from orrery_engine.runs.records import Run
from orrery_engine.setup import approvals


def asks_for(run: Run, right: approvals.Right) -> bool:
    return right.kind is approvals.Kind.LAUNCH or (
        right.kind is approvals.Kind.CHECK and right.subject in run.spec.verification
    )


def waits_for(run: Run, known: Iterable[approvals.Approval]) -> str | None:
    """A command that answers it."""
    if claimable(run):
        return f"orrery runs {run.id} --claim"
    asked = (each for each in known if each.granted_at is None and each.workspace == run.workspace)
    return "orrery approvals grant" if run.is_open and any(asks_for(run, each.right) for each in asked) else None
