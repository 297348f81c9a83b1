"""Launching a run's worker, and proving whoever did the work."""

from orrery_engine.accounts.choosing import within
from orrery_engine.core.bodies import ROLE_OF, Body, body_of
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.launches import launches_for
from orrery_engine.evidence.proof import Proof
from orrery_engine.hosts.launcher import Launch, Rights
from orrery_engine.jobs.launching import program_of, run_host
from orrery_engine.jobs.records import Job
from orrery_engine.runs import gates, luna, store
from orrery_engine.runs.finding import Finder, patiently
from orrery_engine.runs.packets import instructions_for, worker_packet
from orrery_engine.runs.progress import due, limit, record, start_job
from orrery_engine.runs.records import Corrected, Placed, Proved, Run, State
from orrery_engine.runs.spec import Lane
from orrery_engine.setup import approvals
from orrery_engine.setup.approvals import to_launch
from orrery_engine.setup.profile import Asker

LONGEST_CORRECTIONS = 20_000


def launch(context: Context, asker: Asker, run_id: str, corrections: str | None = None) -> Job:
    """Starts the worker, or resumes it. `corrections` send Luna's finished work back."""
    run = due(context, run_id)
    program_of(context, run.worker.client)
    if (placed := run.last(Placed)) and placed.thread:
        raise OrreryError(f"Luna's thread {placed.thread} is the app's.", "Write to it with send_message_to_thread.")
    if corrections is None and run.state is not State.IMPLEMENT:
        raise gates.OutOfOrderError(run)
    if asker is Asker.MODEL:
        approvals.require(context, run.workspace, [to_launch(Rights.WRITING, run.worker.account)])
    if corrections is not None:
        run = record(context, run, Corrected(at=context.now(), message=corrections[:LONGEST_CORRECTIONS]))
        gates.require(run, gates.Signal.PROVEN)
    return start_job(
        context, run, implement, f"{run.body.title()} implements", limit(context, "ORRERY_LAUNCH_SECONDS"), {}
    )


def implement(context: Context, job: Job) -> None:
    run = store.load(context, job.owner)
    if run.lane is Lane.LUNA and not run.last(Placed):
        run = luna.make_worktree(context, run)
    seat, finder = run.worker, Finder(context, run, run.worker)
    earlier = [each.id for each in launches_for(context, run.id) if body_of(each.role) is not Body.SOL]
    has_shell = not approvals.missing(context, run.workspace, [to_launch(Rights.SHELL, seat.account)])
    wanted = Launch(
        model=seat.model,
        effort=seat.effort,
        rights=Rights.SHELL if has_shell else Rights.WRITING,
        folder=run.folder,
        instructions=instructions_for(run.body),
        resume=next((each for each in reversed(earlier) if (seen := finder.observed(each)) and seen.turns), None),
    )
    _, failure = run_host(
        context,
        job,
        seat.client,
        wanted,
        worker_packet(context, run),
        role=ROLE_OF[run.body],
        title=run.spec.title,
        under=within(context, seat.client, seat.account),
    )
    run = prove_again(context, store.load(context, run.id))
    if failure and run.state is State.IMPLEMENT:
        raise OrreryError(f"The host failed: {failure}", "")


def prove(context: Context, run_id: str, worker_id: str | None = None) -> Run:
    run = due(context, run_id)
    gates.require(run, gates.Signal.PROVEN)
    return prove_again(context, run, worker_id)


def prove_again(context: Context, run: Run, worker_id: str | None = None) -> Run:
    """From the logs as they are now, since a worker can be given more turns after its proof."""
    thread = None
    if run.lane is Lane.LUNA:
        (run, thread), worker_id = luna.adopt_thread(context, run, worker_id), None

    def look() -> list[Proof]:
        finder = Finder(context, run, run.worker)
        return [finder.native(thread)] if thread else finder.implementers(worker_id)

    last = run.last(Proved)
    news_since = max(run.since, last.at) if last and run.state is State.IMPLEMENT else run.since
    proofs = patiently(look, news_since)
    event = Proved(at=context.now(), proofs=proofs)
    after = gates.advance(run, event)
    is_news = last is None or last.proofs != event.proofs or (after.state, after.setback) != (run.state, run.setback)
    return record(context, run, event) if is_news else run
