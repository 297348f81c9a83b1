"""Sol's consults and reviews: launched by Orrery, or spawned by the chat and then bound."""

import os
from pathlib import Path

from orrery_engine.core.bodies import ROLE_OF, Body
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.evidence.proof import Proof, Status
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.hosts.launcher import Launch, Rights
from orrery_engine.hosts.launchers import LAUNCHERS
from orrery_engine.jobs.launching import program_of, run_host
from orrery_engine.jobs.records import Job
from orrery_engine.runs import gates, packets, rights, store
from orrery_engine.runs.finding import Finder, patiently
from orrery_engine.runs.progress import due, limit, record, start_job
from orrery_engine.runs.records import Checked, Reviewed, ReviewKind, Run, State, digest_of
from orrery_engine.runs.site import Site, diff_file
from orrery_engine.runs.tree.snapshot import compare
from orrery_engine.runs.verifying import notice_edits
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker


def review(context: Context, asker: Asker, run_id: str, kind: ReviewKind, advisor_id: str | None = None) -> Job | None:
    """Gives the job if Sol is launched. Otherwise it binds the native advisors that it finds, if any."""
    run = due(context, run_id)
    gates.require_review(run, kind)
    if advisor_id is not None or not (run.advisor.launch or asker is Asker.PERSON):
        _bind(context, run, kind, advisor_id)
        return None
    program_of(context, run.advisor.client)
    if asker is Asker.MODEL:
        approvals.require(context, run.workspace, [rights.to_launch(run.advisor, Rights.READ_ONLY)])
    if kind == "final" and notice_edits(context, run).state is not State.REVIEW:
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
    launch, failure = run_host(context, job, seat.client, wanted, prompt, role=ROLE_OF[Body.SOL], title=title)
    [proof] = patiently(lambda: [Finder(context, run, seat).launched(launch, review=True)], job.started)
    if failure and (proof.observed is None or not proof.observed.turns):
        raise OrreryError(f"The host failed: {failure}", "")
    isolation = ADAPTERS[seat.client].capabilities.best_read_only
    if isolation is ReadOnly.OS_SANDBOX and proof.observed:  # The log shows whether the sandbox was really on.
        isolation = LAUNCHERS[seat.client].isolation(proof.observed)
    _hear(context, run, kind, proof, isolation, [])


def _bind(context: Context, run: Run, kind: ReviewKind, advisor_id: str | None) -> None:
    if run.advisor.role is None:
        raise OrreryError("This profile has no Sol that the chat can spawn.", "Call review_run without workerId.")
    checked = run.last(Checked)
    since, occasion = (checked.at, "the checks") if kind == "final" and checked else (run.opened, "the run was opened")
    proofs = patiently(lambda: Finder(context, run, run.advisor).advisors(advisor_id, since, occasion), since)
    if proofs and proofs[-1].status is Status.INCOMPLETE and (sol := proofs[-1].observed) and sol.ending == "open":
        raise OrreryError(f"Sol ({sol.id}) has not finished.", "Wait for it, then call review_run again.")
    # Of several, the one that objects most is heard first.
    order = {"rethink": 0, "fix-first": 1, "ship": 3}
    for proof in sorted(proofs, key=lambda proof: order.get(proof.verdict or "", 2)):
        if run.is_open and (kind == "consult" or run.state is State.REVIEW):
            sol = proof.observed
            isolation = LAUNCHERS[run.advisor.client].isolation(sol) if sol else ReadOnly.PROMPT_ONLY
            could_write = sol and sol.tool_calls and isolation is not ReadOnly.TOOL_ALLOWLIST
            changed = _changed_while(Site(context, run), sol) if sol and could_write else []
            run = _hear(context, run, kind, proof, isolation, changed)


def _changed_while(site: Site, sol: Observation) -> list[str]:
    def may_be_sols(path: Path) -> bool:
        return (
            sol.started is None or not os.path.lexists(path) or path.lstat().st_ctime >= sol.started.timestamp() - 0.02
        )

    changes = compare(site.git, site.last_seen(), site.look(remember=False))
    return [path for path in changes if may_be_sols(site.git.root / path)]


def _hear(context: Context, run: Run, kind: ReviewKind, proof: Proof, isolation: ReadOnly, changed: list[str]) -> Run:
    if kind == "final":
        changed = sorted({*changed, *Site(context, run).edits_since_verified()})
    digest = digest_of(run.contents) if kind == "final" else None
    event = Reviewed(at=context.now(), kind=kind, digest=digest, proof=proof, isolation=isolation, changed=changed)
    return record(context, run, event)
