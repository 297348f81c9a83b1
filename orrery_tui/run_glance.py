"""What the dashboard shows of the runs, read in one go."""

from contextlib import suppress

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job
from orrery_engine.runs import store
from orrery_engine.runs.attention import waits_for
from orrery_engine.runs.gates import claimable
from orrery_engine.runs.records import Reverted, Run, State
from orrery_engine.runs.standing import failure_of
from orrery_engine.setup.approvals import Approval, approvals

MOST_RUNS = 200


class RunRow(Struct, frozen=True):
    run: Run
    job: Job | None = None  # At work now.
    activity: str | None = None  # Its latest line of progress.
    failure: str | None = None
    unclaimed: list[str] = []
    waits: bool = False
    is_idle: bool = False  # No job of Orrery's takes it on. A chat may.

    @property
    def choices(self) -> list[str]:
        if self.run.is_open:
            return ["resume", "stop"] if self.is_idle else ["stop"]
        return ["revert"] if self.run.state is State.STOPPED and not self.run.last(Reverted) else []


class Runs(Struct, frozen=True):
    rows: list[RunRow] = []
    waiting: list[Approval] = []

    @property
    def questions(self) -> int:
        return len(self.waiting) + sum(bool(row.unclaimed) for row in self.rows)


def glance_at_runs(context: Context, workspace: str | None, most_ended: int = MOST_RUNS) -> Runs:
    with suppress(OrreryError):  # The header tells of a ledger that cannot be used.
        waiting = [each for each in approvals(context, workspace) if each.granted_at is None]
        runs = store.latest(context, workspace, most_ended)
        return Runs([_row(context, run, waiting) if run.is_open else RunRow(run) for run in runs], waiting)
    return Runs()


def _row(context: Context, run: Run, waiting: list[Approval]) -> RunRow:
    jobs = control.jobs_of(context, run.id)
    job = next((job for job in reversed(jobs) if job.exclusive), None)
    if job and job.state is records.JobState.RUNNING:
        return RunRow(run, job, next((line[9:] for line in reversed(records.log_lines(context, run.id))), None))
    return RunRow(
        run,
        failure=failure_of(job, run) if job else None,
        unclaimed=claimable(run),
        waits=bool(waits_for(run, waiting)),
        is_idle=all(each.state is not records.JobState.RUNNING for each in jobs),
    )
