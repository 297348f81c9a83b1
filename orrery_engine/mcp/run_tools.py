"""The tools for runs. Each docstring is the description that a model reads; `make surface` publishes a change."""

from functools import partial

from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed
from orrery_engine.council import errands
from orrery_engine.jobs import control
from orrery_engine.jobs.records import Job, JobState
from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.errand_standing import errand_standing
from orrery_engine.mcp.question import Question
from orrery_engine.mcp.session import Session
from orrery_engine.runs import accepting, implementing, opening, progress, reviewing, rights, store, verifying
from orrery_engine.runs.records import ReviewKind
from orrery_engine.runs.spec import Lane, Spec, checked
from orrery_engine.runs.standing import Standing, standing
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker, Strict


class Opening(Strict, frozen=True):
    lane: Lane
    reason: str
    spec: Spec
    workspace: str | None = None
    client: str | None = None


class OfRun(Strict, frozen=True):
    run_id: str


class Launching(OfRun, frozen=True):
    corrections: str | None = None


class Proving(OfRun, frozen=True):
    worker_id: str | None = None


class Reviewing(OfRun, frozen=True):
    kind: ReviewKind
    worker_id: str | None = None


class Accepting(OfRun, frozen=True):
    authorize_pr: bool = False


class Stopping(OfRun, frozen=True):
    reason: str


class Looking(Strict, frozen=True):
    run_id: str | None = None
    wait_seconds: float = 0


def open_run(session: Session, arguments: Opening) -> Standing:
    """Starts a checked delegation; then do what each result's `next` says. lane: routine for bounded work, high for
    risky work or a tie, luna only if the user asks. spec.files: every path, folder or * pattern that may change, from
    the git root. spec.verification: shell commands."""
    context, request = session.context, checked(arguments.lane, arguments.reason, arguments.spec)
    wanted = session.wanted(arguments.workspace, arguments.client, None)
    run = opening.open_run(context, Asker.MODEL, opening.prepare(context, wanted, request))
    result = standing(context, run.id)
    if lacking := approvals.missing(context, run.workspace, rights.for_run(context, run)):
        later = f" Later steps need the user's approval to {'; '.join(map(str, lacking))}. It waits in orrery-tui."
        return structs.replace(result, next=result.next + later)
    return result


def launch_run(session: Session, arguments: Launching) -> Standing:
    """Starts or resumes the worker headless, in place of a spawn, and returns at once. corrections is for Luna."""
    implementing.launch(session.context, Asker.MODEL, arguments.run_id, arguments.corrections)
    return standing(session.context, arguments.run_id)


def prove_run(session: Session, arguments: Proving) -> Standing:
    """Finds the finished worker in the host's log, and proves its role, model and effort."""
    implementing.prove(session.context, arguments.run_id, arguments.worker_id)
    return standing(session.context, arguments.run_id)


def verify_run(session: Session, arguments: OfRun) -> Standing:
    """Checks the diff's scope, and runs the specification's commands confined."""
    result = _after(session, arguments.run_id, verifying.verify(session.context, Asker.MODEL, arguments.run_id))
    if result.unclaimed:
        text = f"These changed outside the scope of the run: {listed(result.unclaimed, 100)}. Are the changes yours?"
        raise Question(text, partial(verifying.claim, session.context, result.run_id, result.unclaimed), result)
    return result


def review_run(session: Session, arguments: Reviewing) -> Standing:
    """Has a fresh read-only Sol judge the plan (consult) or the change (final). workerId: a Sol that you spawned."""
    context, run_id = session.context, arguments.run_id
    heard = len(store.load(context, run_id).events)
    job = reviewing.review(context, Asker.MODEL, run_id, arguments.kind, arguments.worker_id)
    if job is None and len(store.load(context, run_id).events) == heard:
        return standing(context, run_id, asked=arguments.kind)
    return _after(session, run_id, job)


def accept_run(session: Session, arguments: Accepting) -> Standing:
    """Writes the receipt, if the files are still as reviewed. authorizePr records that Luna may open a pull request."""
    accepting.accept(session.context, arguments.run_id, authorise_pr=arguments.authorize_pr)
    return standing(session.context, arguments.run_id)


def get_run(session: Session, arguments: Looking) -> Standing:
    """Where a run (default: the latest), delegation or council stands. Waits up to waitSeconds, at most 40."""
    context, run_id = session.context, arguments.run_id
    if run_id is None:
        runs = store.latest(context, str(session.workspace(None)), 1)
        if not runs:
            raise OrreryError("No run has been opened in this workspace.", "Call open_run.")
        run_id = next((run for run in runs if run.is_open), runs[0]).id
    if job := next((job for job in control.jobs_of(context, run_id) if job.state is JobState.RUNNING), None):
        control.wait(context, job, min(arguments.wait_seconds, session.seconds_left()))
    return (errand_standing if errands.is_errand_id(run_id) else standing)(context, run_id)


def stop_run(session: Session, arguments: Stopping) -> Standing:
    """Stops a run, delegation or council, and cancels its jobs. The work stays in place."""
    if errands.is_errand_id(arguments.run_id):
        errands.stop(session.context, arguments.run_id)
        return errand_standing(session.context, arguments.run_id)
    progress.stop(session.context, arguments.run_id, arguments.reason)
    return standing(session.context, arguments.run_id)


def _after(session: Session, run_id: str, job: Job | None) -> Standing:
    """A short job is worth waiting for: it saves the parent a turn."""
    if job:
        control.wait(session.context, job, session.seconds_left())
    return standing(session.context, run_id)


RUN_TOOLS = (
    Tool(open_run),
    Tool(launch_run),
    Tool(prove_run),
    Tool(verify_run),
    Tool(review_run),
    Tool(accept_run),
    Tool(get_run, read_only=True),
    Tool(stop_run, idempotent=True),
)
