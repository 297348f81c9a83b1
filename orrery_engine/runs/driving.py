"""Takes a run to its end with launched workers."""

import time
from collections.abc import Callable
from itertools import count

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job, JobState
from orrery_engine.runs import accepting, gates, implementing, progress, reviewing, store, verifying
from orrery_engine.runs.records import Run, State
from orrery_engine.runs.site import Site
from orrery_engine.runs.standing import failure_of
from orrery_engine.runs.tree.snapshot import compare
from orrery_engine.setup.profile import Asker

PAUSES_BETWEEN_TRIES = (2, 20)  # Seconds. The host has done its own retrying before.
MOST_STEPS = 60
LOOK_AGAIN_SECONDS = 10  # For an outside change that may have been undone.
LONGEST_DRIVE_SECONDS = 12 * 3600

Claimer = Callable[[Run], bool]  # Has the outside changes settled. False if nobody can.


def drive(context: Context, asker: Asker, run_id: str, settle: Claimer, tick: Callable[[], None] = lambda: None) -> Run:
    """`tick` is called several times a second, to show progress."""
    tries = 0
    for _ in range(MOST_STEPS):
        before = store.load(context, run_id)
        if not before.is_open:
            return before
        try:
            job = _step(context, asker, before)
        except OrreryError as error:
            if _place(store.load(context, run_id)) == _place(before):
                return progress.stop(context, run_id, str(error))
            continue
        while job and not control.wait(context, job, 0.2):
            tick()
        tick()
        job = job and control.jobs_of(context, run_id)[-1]
        run = store.load(context, run_id)
        if run.is_open and job and job.state is JobState.CANCELLED:
            return progress.stop(context, run_id, f"{job.title}: cancelled")
        if gates.claimable(run) and before.state is not State.IMPLEMENT:
            if not settle(run) and run.state is State.SCOPE:
                return progress.stop(context, run_id, f"nobody could claim it: {run.setback}")
        elif _place(run) != _place(before):
            tries = 0
        elif tries == len(PAUSES_BETWEEN_TRIES) or (job and job.state is JobState.TIMED_OUT):
            return progress.stop(context, run_id, (job and failure_of(job, run)) or run.setback or "no progress")
        else:
            records.log(context, run_id, f"Another try in {PAUSES_BETWEEN_TRIES[tries]} s, with the same pin")
            tick()
            time.sleep(PAUSES_BETWEEN_TRIES[tries])
            tries += 1
    return progress.stop(context, run_id, f"{MOST_STEPS} steps did not bring it to an end")


def resumable(context: Context, run_id: str) -> Run:
    if any(job.state is JobState.RUNNING for job in control.jobs_of(context, run_id)):
        raise OrreryError(f"{run_id} is still at work.", f"`orrery spec status {run_id}` follows it.")
    run = progress.due(context, run_id)
    gates.require(run, gates.Signal.STOP)
    return run


def detach(context: Context, run: Run, asker: Asker, *, attended: bool) -> Job:
    """`attended` means that a person is about, who can claim an outside change."""
    arguments = {"asker": asker.value} | ({"attended": "yes"} if attended else {})
    return progress.start_job(
        context, run, detached, "The whole run", LONGEST_DRIVE_SECONDS, arguments, exclusive=False
    )


def detached(context: Context, job: Job) -> None:
    def wait_for_a_claim(run: Run) -> bool:
        if "attended" not in job.arguments:
            return False
        site = Site(context, run)
        for second in count(1):
            time.sleep(1)
            waiting = set(gates.claimable(store.load(context, run.id)))
            if second % LOOK_AGAIN_SECONDS == 0:
                waiting &= compare(site.git, site.baseline, site.look(remember=False)).keys()
            if not waiting:
                break
        return True

    drive(context, Asker(job.arguments["asker"]), job.owner, wait_for_a_claim)


def _place(run: Run) -> tuple[State, int, bool]:
    return run.state, run.round, gates.lacks_consult(run)


def _step(context: Context, asker: Asker, run: Run) -> Job | None:
    if gates.lacks_consult(run) or run.state is State.REVIEW:
        return reviewing.review(context, asker, run.id, "consult" if gates.lacks_consult(run) else "final")
    if run.state is State.IMPLEMENT:
        return implementing.launch(context, asker, run.id)
    if run.state is State.ACCEPT:
        accepting.accept(context, run.id)
        return None
    return verifying.verify(context, asker, run.id)
