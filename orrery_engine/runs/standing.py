"""Where a run stands, and what its parent must do now."""

from orrery_engine.core.context import Context
from orrery_engine.core.text import listed
from orrery_engine.evidence.verdict import findings
from orrery_engine.evidence.wording import routing
from orrery_engine.jobs import control
from orrery_engine.jobs.records import Job, JobState
from orrery_engine.runs import packets, store, wording
from orrery_engine.runs.gates import claimable, lacks_consult
from orrery_engine.runs.receipt import notes_on
from orrery_engine.runs.records import Authorised, Checked, Placed, Record, Reviewed, ReviewKind, Run, State
from orrery_engine.runs.site import diff_file
from orrery_engine.runs.spec import Lane
from orrery_engine.runs.wording import Passage

WAIT = "Call get_run with waitSeconds 40."


class Standing(Record, frozen=True, kw_only=True, omit_defaults=True):
    run_id: str
    state: str
    round: int
    gates: dict[str, Passage]
    next: str
    verdict: str | None
    reason: str | None = None  # Why it is not further than it is.
    job_id: str | None = None  # At work now.
    role_id: str | None = None
    packet: str | None = None
    findings: str | None = None
    check_output: str | None = None
    flags: list[str] = []
    unclaimed: list[str] = []
    diff_file: str | None = None
    answer: str | None = None  # Of a delegation or a council.
    ran: str | None = None


def standing(context: Context, run_id: str, *, asked: ReviewKind | None = None) -> Standing:
    """`asked` is a review that the parent wants, whether or not it is due."""
    every_job = control.jobs_of(context, run_id)  # First: a job ends after its event.
    jobs = [job for job in every_job if job.exclusive]
    run = store.load(context, run_id)
    job = jobs[-1] if jobs and run.is_open else None
    busy = job if job and job.state is JobState.RUNNING else None
    is_driven = run.is_open and not claimable(run) and any(job.state is JobState.RUNNING for job in every_job)
    advice, role, packet = f"{busy.title}. {WAIT}" if busy else WAIT, None, None
    if not (busy or is_driven):
        advice, role, packet = _next(context, run, asked)
    review, checked = run.last(Reviewed), run.last(Checked)
    failed = [each.tail for each in checked.results if each.exit_code != 0] if checked else []
    report = review.proof.observed.report if review and review.proof.observed else None
    return Standing(
        run_id=run.id,
        state=run.state,
        round=run.round,
        gates=wording.passages(run),
        next=advice,
        verdict=wording.latest_verdict(run),
        reason=(job and failure_of(job, run)) or run.setback,
        job_id=busy.id if busy else None,
        role_id=role,
        packet=packet,
        findings=None if packet else findings(report)[: packets.LONGEST_FINDINGS] or None,
        check_output=failed[0] if failed and not packet else None,
        flags=notes_on(run),
        unclaimed=claimable(run)[:100],
        diff_file=str(diff_file(context, run.id, run.contents)) if run.contents else None,
    )


def failure_of(job: Job, run: Run) -> str | None:
    """If nothing has happened to the run since."""
    if job.state in (JobState.RUNNING, JobState.DONE) or (run.events and job.ended and run.events[-1].at > job.ended):
        return None
    return f"{job.title}: {job.state}. {job.detail or ''}".strip()


def _next(context: Context, run: Run, asked: ReviewKind | None) -> tuple[str, str | None, str | None]:
    """The advice, and any role to spawn with its packet."""
    if run.state is State.STOPPED:
        return f"Tell the user why it stopped. The work stays; `orrery runs {run.id} --revert` undoes it.", None, None
    if run.state is State.ACCEPTED:
        advice = f"Done. Tell the user, with any flags. `orrery runs {run.id} --markdown` prints the receipt."
        if run.lane is Lane.LUNA:
            allowed = "is authorised" if run.last(Authorised) else "needs accept_run with authorizePr"
            advice += f" The work is in {run.folder}; a pull request {allowed}."
        return advice, None, None
    if lacks_consult(run) and (not run.last(Checked) or run.state is State.REVIEW):
        asked = "consult"
    if asked or run.state is State.REVIEW:
        return _ask_sol(context, run, asked or "final")
    unclaimed = claimable(run)
    claim = (
        f"Ask the user whether the changes to {listed(unclaimed)} are theirs. If so they claim them, with W in "
        f"orrery-tui or `orrery runs {run.id} --claim`, and you call verify_run. "
    ) * bool(unclaimed)
    if run.state is State.IMPLEMENT:
        advice, role, packet = _ask_worker(context, run)
        return claim + "Otherwise: " * bool(claim) + advice, role, packet
    if run.state is State.ACCEPT:
        corrections = " To correct it, write to the same thread, or call launch_run with corrections."
        return f"Read the diff yourself, then call accept_run.{corrections * (run.lane is Lane.LUNA)}", None, None
    otherwise = "If not, have them undone and call verify_run. If nobody can be asked, call stop_run."
    return claim + otherwise if claim else "Call verify_run.", None, None


def _ask_worker(context: Context, run: Run) -> tuple[str, str | None, str | None]:
    seat, placed = run.worker, run.last(Placed)
    if seat.launch or (placed and not placed.thread):
        return "Call launch_run.", None, None
    if placed:
        advice = f"Send the packet to the thread {placed.thread}, wait for it, then call prove_run."
    elif run.lane is Lane.LUNA:
        advice = (
            f"Create a thread in a new worktree on {routing(seat.model, seat.effort)} with the packet, wait for it, "
            "and call prove_run with its id as workerId. If the user asked for a launched thread, call launch_run."
        )
    else:
        advice = f"{_spawn(seat.role, packets.task_name(run))} Then call prove_run. If one is still at work, only wait."
    return advice, seat.role, packets.worker_packet(context, run)


def _ask_sol(context: Context, run: Run, kind: ReviewKind) -> tuple[str, str | None, str | None]:
    call = f"review_run with kind {kind}"
    if run.advisor.launch:
        return f"Call {call}.", None, None
    advice = f"{_spawn(run.advisor.role, packets.task_name(run, kind))} Then call {call}."
    return advice, run.advisor.role, packets.review_packet(context, run, kind, packets.LONGEST_RELAYED_DIFF)


def _spawn(role: str | None, task: str) -> str:
    return (
        f"Spawn a new {role} agent named {task}, with the packet as its whole task, none of this chat's history, "
        "and no model or effort. Wait for it."
    )
