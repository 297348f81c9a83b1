"""What the dashboard shows of the runs, read in one go."""

from contextlib import suppress

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job
from orrery_engine.runs import store
from orrery_engine.runs.gates import claimable
from orrery_engine.runs.records import Run
from orrery_engine.runs.standing import failure_of
from orrery_engine.setup.approvals import Approval, approvals

MOST_RUNS = 200


class RunRow(Struct, frozen=True):
    run: Run
    job: Job | None = None  # At work now.
    activity: str | None = None  # Its latest line of progress.
    failure: str | None = None
    unclaimed: list[str] = []


class Runs(Struct, frozen=True):
    rows: list[RunRow] = []
    waiting: list[Approval] = []

    @property
    def questions(self) -> int:
        return len(self.waiting) + sum(bool(row.unclaimed) for row in self.rows)


def glance_at_runs(context: Context, workspace: str | None) -> Runs:
    with suppress(OrreryError):  # The header tells of a ledger that cannot be used.
        rows = [
            _row(context, run) if run.is_open else RunRow(run) for run in store.latest(context, workspace, MOST_RUNS)
        ]
        return Runs(rows, [each for each in approvals(context, workspace) if each.granted_at is None])
    return Runs()


def _row(context: Context, run: Run) -> RunRow:
    job = next((job for job in reversed(control.jobs_of(context, run.id)) if job.exclusive), None)
    if job and job.state is records.JobState.RUNNING:
        return RunRow(run, job, next((line[9:] for line in reversed(records.log_lines(context, run.id))), None))
    return RunRow(run, failure=failure_of(job, run) if job else None, unclaimed=claimable(run))
