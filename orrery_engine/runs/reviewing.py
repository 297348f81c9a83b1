"""Sol's consults and reviews: launched by Orrery, or spawned by the chat and then bound."""

from orrery_engine.accounts.choosing import within
from orrery_engine.core.bodies import ROLE_OF, Body
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.hosts.launcher import Launch, Rights
from orrery_engine.hosts.launchers import LAUNCHERS
from orrery_engine.jobs.launching import program_of, run_host
from orrery_engine.jobs.records import Job
from orrery_engine.runs import gates, packets, store
from orrery_engine.runs.finding import Finder, patiently
from orrery_engine.runs.hearing import hear, hear_native
from orrery_engine.runs.progress import due, limit, start_job
from orrery_engine.runs.records import ReviewKind, State
from orrery_engine.runs.site import Site, diff_file
from orrery_engine.runs.verifying import catch_up
from orrery_engine.setup import approvals
from orrery_engine.setup.approvals import to_launch
from orrery_engine.setup.profile import Asker


def review(context: Context, asker: Asker, run_id: str, kind: ReviewKind, advisor_id: str | None = None) -> Job | None:
    """Gives the job if Sol is launched. Otherwise it binds the native advisors that it finds, if any."""
    run = due(context, run_id)
    gates.require_review(run, kind)
    if advisor_id is not None or not (run.advisor.launch or asker is Asker.PERSON):
        hear_native(context, run, kind, advisor_id)
        return None
    program_of(context, run.advisor.client)
    if asker is Asker.MODEL:
        approvals.require(context, run.workspace, [to_launch(Rights.READ_ONLY, run.advisor.account)])
    if kind == "final" and catch_up(context, run).state is not State.REVIEW:
        return None
    title = "Sol reviews" if kind == "final" else "Sol is consulted"
    return start_job(context, run, launched_review, title, limit(context, "ORRERY_LAUNCH_SECONDS"), {"kind": kind})


def launched_review(context: Context, job: Job) -> None:
    run = store.load(context, job.owner)
    kind: ReviewKind = "final" if job.arguments["kind"] == "final" else "consult"
    seat, diffs = run.advisor, diff_file(context, run.id, run.contents).parent
    wanted = Launch(
        model=seat.model,
        effort=seat.effort,
        rights=Rights.READ_ONLY,
        folder=run.folder,
        instructions=packets.instructions_for(Body.SOL),
        readable=(str(diffs),) if diffs.exists() else (),
    )
    prompt = packets.review_packet(context, run, kind, packets.LONGEST_LAUNCHED_DIFF)
    title = f"{'Review' if kind == 'final' else 'Consult'}: {run.spec.title}"
    launch, failure = run_host(
        context,
        job,
        seat.client,
        wanted,
        prompt,
        role=ROLE_OF[Body.SOL],
        title=title,
        under=within(context, seat.client, seat.account),
    )
    [proof] = patiently(lambda: [Finder(context, run, seat).launched(launch, review=True)], job.started)
    if failure and (proof.observed is None or not proof.observed.turns):
        raise OrreryError(f"The host failed: {failure}", "")
    isolation = ADAPTERS[seat.client].capabilities.best_read_only
    if isolation is ReadOnly.OS_SANDBOX and proof.observed:  # The log shows whether the sandbox was really on.
        isolation = LAUNCHERS[seat.client].isolation(proof.observed)
    hear(context, run, kind, proof, isolation, Site(context, run).edits_since_verified() if kind == "final" else [])
