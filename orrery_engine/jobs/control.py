"""Starts, lists, awaits and cancels jobs. A job lives for as long as the kernel holds its lock."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.jobs import records
from orrery_engine.jobs.records import Job, JobState

LONGEST_POLL_SECONDS = 0.1


def lock_path(context: Context, job_id: str) -> Path:
    """It also lists the job's own process and then those that it started, for whoever must end them."""
    return context.state / "jobs" / job_id


def scratch_folder(context: Context, job: Job) -> Path:
    """It goes when the job ends, in whatever way."""
    return context.private_folder("jobs", _scratch_path(context, job).name)


def prompt_of(context: Context, job: Job) -> str:
    return (scratch_folder(context, job) / "prompt").read_text(encoding="utf-8")


def remove_scratch(context: Context, job: Job) -> None:
    shutil.rmtree(_scratch_path(context, job), ignore_errors=True)


def _scratch_path(context: Context, job: Job) -> Path:
    return Path(f"{lock_path(context, job.id)}.files")


def new_job(
    context: Context,
    work: Callable[[Context, Job], None],
    *,
    owner: str,
    workspace: str,
    title: str,
    seconds: int,
    arguments: dict[str, str],
    exclusive: bool,
) -> Job:
    return Job(
        id=records.new_id("j"),
        owner=owner,
        workspace=workspace,
        title=title,
        work=f"{work.__module__}:{work.__name__}",
        arguments=arguments,
        seconds_allowed=seconds,
        exclusive=exclusive,
        started=context.now(),
    )


def start(context: Context, job: Job, prompt: str | None = None) -> Job:
    """The prompt is handed over in a file, since the ledger keeps none."""
    require_idle(context, job.owner)
    context.private_folder("jobs")
    # The lock is taken here and handed on, so that there is no moment at which the job looks dead.
    with lock_path(context, job.id).open("xb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with open_ledger(context) as ledger, transaction(ledger):
            rows = ledger.execute("SELECT job FROM jobs WHERE owner = ? AND state = 'running'", (job.owner,))
            _refuse_if_busy([restored(text, Job) for (text,) in rows])
            ledger.execute("INSERT INTO jobs VALUES (?, ?, ?, ?)", (job.id, job.owner, job.state.value, stored(job)))
        if prompt is not None:
            (scratch_folder(context, job) / "prompt").write_text(prompt, encoding="utf-8")
        command = [sys.executable, "-P", "-m", "orrery_engine.jobs.main", job.id]
        # Through a shell that leaves at once: a host that kills its server's descendants does not find the job.
        subprocess.run(
            ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh", *command],
            env=context.child_env(),
            cwd="/",
            stdin=lock,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
        )
    return job


def require_idle(context: Context, owner: str) -> None:
    _refuse_if_busy(jobs_of(context, owner))


def jobs_of(context: Context, *owners: str) -> list[Job]:
    return _select(context, f"WHERE owner IN ({', '.join('?' * len(owners))}) ORDER BY rowid", *owners)


def running_jobs(context: Context) -> list[Job]:
    return [job for job in _select(context, "WHERE state = 'running'") if job.state is JobState.RUNNING]


def latest_jobs(context: Context, workspace: str | None, limit: int) -> list[Job]:
    here = "?1 IS NULL OR json_extract(job, '$.workspace') = ?1"
    return _select(context, f"WHERE {here} ORDER BY rowid DESC LIMIT ?2", workspace, limit)


def wait(context: Context, job: Job, seconds: float) -> bool:
    """False if it is still at work."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while _is_alive(context, job):
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.1, LONGEST_POLL_SECONDS)
    return True


def cancel(context: Context, job: Job) -> None:
    """With its whole process tree."""
    records.end(context, job, JobState.CANCELLED)
    _end_processes(context, job)


def cancel_all(context: Context, owner: str) -> None:
    """But for the job that asks."""
    for _ in range(2):  # A job that supervises may have started another meanwhile.
        running = (job for job in jobs_of(context, owner) if job.state is JobState.RUNNING)
        others = [job for job in running if _processes(context, job)[:1] != [str(os.getpid())]]
        for job in others:
            records.end(context, job, JobState.CANCELLED)
        for job in others:
            _end_processes(context, job)


def _refuse_if_busy(jobs: list[Job]) -> None:
    if busy := next((job for job in jobs if job.state is JobState.RUNNING and job.exclusive), None):
        raise OrreryError(f"{busy.owner} is still at work: {busy.title}.", "Wait for it with get_run, or stop it.")


def _select(context: Context, clause: str, *values: object) -> list[Job]:
    jobs = [restored(text, Job) for (text,) in read_ledger(context, f"SELECT job FROM jobs {clause}", *values)]
    return [_settled(context, job) for job in jobs]


def _settled(context: Context, job: Job) -> Job:
    if job.state is not JobState.RUNNING or _is_alive(context, job):
        return job
    _end_processes(context, job)  # A host that its job left behind would go on writing.
    records.end(context, job, JobState.INTERRUPTED, "Its process ended without a word.")
    return records.load(context, job.id)


def _is_alive(context: Context, job: Job) -> bool:
    try:
        with lock_path(context, job.id).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _processes(context: Context, job: Job) -> list[str]:
    """Ids and starting times, in turn."""
    try:
        return lock_path(context, job.id).read_text().split()
    except FileNotFoundError:
        return []


def _end_processes(context: Context, job: Job) -> None:
    from orrery_engine.jobs.processes import end_trees

    words = _processes(context, job)
    end_trees(zip(map(int, words[::2]), map(float, words[1::2]), strict=False))
    remove_scratch(context, job)
    lock_path(context, job.id).unlink(missing_ok=True)
