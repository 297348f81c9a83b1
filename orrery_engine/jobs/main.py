"""A job's own process. Its stdin is its lock."""

import gc
import os
import pkgutil
import signal
import sys
from types import FrameType

from orrery_engine.core.context import Context
from orrery_engine.core.errors import explain
from orrery_engine.core.text import short_duration
from orrery_engine.jobs import processes, records
from orrery_engine.jobs.control import lock_path, remove_scratch
from orrery_engine.jobs.records import JobState


class _Ended(BaseException):
    """Unwinds the work, so that its processes and temporary files go."""


def _unwind(number: int, _: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise _Ended(number)


def main() -> None:
    gc.set_threshold(100_000)
    os.setsid()
    os.dup(0)  # Keeps the lock, where no child inherits it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # SIGINT and SIGQUIT come ignored from the shell, and children would inherit that.
    for number in (signal.SIGTERM, signal.SIGALRM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, _unwind)
    context = Context.of_process()
    roster = lock_path(context, sys.argv[1])
    processes.enlist(roster, os.getpid())
    job = records.load(context, sys.argv[1])  # Only now: a cancellation either shows here, or finds the process.
    state, detail = JobState.DONE, None
    try:
        if job.state is JobState.RUNNING:
            signal.alarm(job.seconds_allowed)
            processes.adopt_orphans()
            pkgutil.resolve_name(job.work)(context, job)
            signal.alarm(0)
    except _Ended as ending:
        if ending.args[0] == signal.SIGALRM:
            state, detail = JobState.TIMED_OUT, f"It was allowed {short_duration(job.seconds_allowed)}."
        else:
            state, detail = JobState.INTERRUPTED, "It was told to end."
    except Exception as error:  # noqa: BLE001 - whoever asks about the job is told the cause
        state, detail = JobState.FAILED, explain(error)
    remove_scratch(context, job)  # First: nobody tidies up after a job that is recorded as ended.
    records.end(context, job, state, detail)
    roster.unlink(missing_ok=True)
    os._exit(0)


if __name__ == "__main__":
    main()
