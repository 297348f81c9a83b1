"""Moves a run on: every operation begins and ends here."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.files import replace_file
from orrery_engine.core.ledger import stored
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job
from orrery_engine.runs import store
from orrery_engine.runs.attention import asks_for
from orrery_engine.runs.finding import written_by
from orrery_engine.runs.records import AnyEvent, Run, State, Stopped
from orrery_engine.runs.site import Site
from orrery_engine.runs.tree.snapshot import compare
from orrery_engine.runs.wording import story_of
from orrery_engine.setup import approvals
from orrery_engine.setup.surface import require_approved

LIMITS = {  # Variable: default.
    "ORRERY_CHECK_SECONDS": 10 * 60,
    "ORRERY_CHECK_BYTES": 1_000_000,
    "ORRERY_ALL_CHECKS_SECONDS": 30 * 60,
    "ORRERY_LAUNCH_SECONDS": 60 * 60,
}


def limit(context: Context, variable: str) -> int:
    value = context.env.get(variable, str(LIMITS[variable]))
    if not (value.isdecimal() and 0 < int(value[:9]) < 10**8):
        raise OrreryError(f"{variable} is {value!r}.", "Make it a whole number above 0 and below 100,000,000.")
    return int(value)


def due(context: Context, run_id: str) -> Run:
    """The run, if anything may be done to it now."""
    context.refuse_launched_worker()
    require_approved(context)
    run = store.load(context, run_id)
    control.require_idle(context, run.id)
    return run


def record(
    context: Context, run: Run, event: AnyEvent, also: Callable[[sqlite3.Connection], None] | None = None
) -> Run:
    before, after = store.apply(context, run.id, event, also)
    records.log(context, run.id, story_of(after, after.events[-1]))
    if before.is_open and not after.is_open:
        _withdraw_requests(context, after)
    if after.state is State.STOPPED and before.is_open:
        control.cancel_all(context, run.id)
        if not isinstance(event, Stopped):
            records.log(context, run.id, f"Stopped: {after.setback}")
        _note_what_is_left(context, after)
    return after


def _note_what_is_left(context: Context, run: Run) -> None:
    with suppress(OrreryError, OSError):  # Stopping always works. Without this, reverting is refused.
        site = Site(context, run)
        changes = compare(site.git, site.baseline, site.look(remember=False))
        strays = (written_by(run.workers, run.folder) & changes.keys()) - run.claimed
        left = site.own_changes() | {path: changes[path] for path in strays}
        replace_file(site.folder / "left.json", stored(left).encode())


def _withdraw_requests(context: Context, ended: Run) -> None:
    waiting = [each for each in approvals.approvals(context, ended.workspace) if each.granted_at is None]
    if asked := [each for each in waiting if asks_for(ended, each.right)]:
        others = [run for run in store.latest(context, ended.workspace, 0) if run.is_open]
        approvals.revoke(context, [each.id for each in asked if not any(asks_for(run, each.right) for run in others)])


def stop(context: Context, run_id: str, reason: str) -> Run:
    """The work stays in place. It needs no approved surface."""
    context.refuse_launched_worker()
    run = store.load(context, run_id)
    if run.state is State.STOPPED:  # Perhaps by a process that was killed halfway.
        control.cancel_all(context, run.id)
        if Site(context, run).left() is None:
            _note_what_is_left(context, run)
        return run
    return record(context, run, Stopped(at=context.now(), reason=reason.strip()[:1000] or "no reason was given"))


def start_job(
    context: Context,
    run: Run,
    work: Callable[[Context, Job], None],
    title: str,
    seconds: int,
    arguments: dict[str, str],
    *,
    exclusive: bool = True,
) -> Job:
    job = control.new_job(
        context,
        work,
        owner=run.id,
        workspace=run.workspace,
        title=title,
        seconds=seconds,
        arguments=arguments,
        exclusive=exclusive,
    )
    return control.start(context, job)
