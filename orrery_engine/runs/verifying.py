"""The scope and the checks, as one job."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed
from orrery_engine.jobs import records
from orrery_engine.jobs.control import lock_path
from orrery_engine.jobs.records import Job
from orrery_engine.runs import gates, rights, store
from orrery_engine.runs.hearing import hear_objections
from orrery_engine.runs.implementing import prove_again
from orrery_engine.runs.progress import due, limit, record, start_job
from orrery_engine.runs.records import Checked, CheckResult, Claimed, Edited, Run, State, digest_of
from orrery_engine.runs.scope import examine_scope, excuses, maybe_from_checks
from orrery_engine.runs.site import Site
from orrery_engine.runs.tree.snapshot import Snapshot, compare
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.surface import require_approved


def verify(context: Context, asker: Asker, run_id: str) -> Job:
    run = catch_up(context, due(context, run_id))
    gates.require(run, gates.Signal.IN_SCOPE)
    if asker is Asker.MODEL:
        approvals.require(context, run.workspace, rights.for_checks(context, run))
    # It may first wait for another run's checks, and runs its own again if they rewrite its files.
    seconds = 4 * limit(context, "ORRERY_ALL_CHECKS_SECONDS") + 600
    return start_job(context, run, verification, "Scope and checks", seconds, {"asker": asker})


def catch_up(context: Context, run: Run) -> Run:
    """With what has happened unannounced: Sol's objections, and edits, which send the run back to its checks."""
    run = hear_objections(context, run) if run.is_open else run
    if run.state in (State.REVIEW, State.ACCEPT) and (edited := Site(context, run).edits_since_verified()):
        return record(context, run, Edited(at=context.now(), paths=edited))
    return run


def claim(context: Context, run_id: str, paths: list[str]) -> Run:
    """Only on a person's word: these changes are theirs. Later edits to the same files are too."""
    context.refuse_launched_worker()
    require_approved(context)
    run = store.load(context, run_id)
    territory = Site(context, run).territory
    if not paths:
        raise OrreryError(f"No change waits to be claimed in {run.id}.", "Name the files that you are editing.")
    if own := [path for path in paths if path in territory]:
        raise OrreryError(f"The run owns {listed(own)}.", "Only a file outside its scope can be claimed.")
    return record(context, run, Claimed(at=context.now(), paths=paths))


def verification(context: Context, job: Job) -> None:
    run = prove_again(context, store.load(context, job.owner))
    with _one_at_a_time(context, run.folder):
        while run.state in (State.SCOPE, State.CHECKS):
            site = Site(context, store.load(context, run.id))
            before = site.look()
            scoped = examine_scope(site, before)
            if suspects := maybe_from_checks(site, scoped, before):
                made = _written_by_a_trial(site, job, before, suspects)
                scoped = examine_scope(site, before := site.look(), made)
            run = record(context, run, scoped)
            if run.state is not State.CHECKS:
                return
            results = list(_run_checks(Site(context, run), job, before))
            run = record(context, run, _aftermath(Site(context, store.load(context, run.id)), before, results))


@contextmanager
def _one_at_a_time(context: Context, folder: str) -> Iterator[None]:
    """Or two runs' checks would be blamed for each other's by-products."""
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    with (context.private_folder("locks") / name).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _run_checks(site: Site, job: Job, tree: Snapshot) -> Iterator[CheckResult]:
    """Until one fails."""
    from orrery_engine.runs.checks import Checker

    context, run, root = site.context, site.run, site.git.root
    guarded = [*(root / prefix / ".git" for prefix in tree.heads if prefix), *(root / hooks for hooks in run.hooks)]
    checker = Checker(context, root, lock_path(context, job.id), guarded)
    for number, command in enumerate(run.spec.verification, 1):
        confined = False
        if job.arguments["asker"] != Asker.PERSON:
            approvals.require(context, run.workspace, [rights.to_check(context, command)])
            confined = bool(approvals.missing(context, run.workspace, [rights.to_check(context, command, wide=True)]))
        records.log(context, run.id, f"Running {command}")
        result = checker.run(command, site.folder / f"check-{len(run.events)}-{number}.txt", confined=confined)
        yield result
        if result.exit_code != 0:
            return


def _written_by_a_trial(site: Site, job: Job, before: Snapshot, suspects: list[str]) -> set[str]:
    """A worker runs the checks too. What they write again, or anew, is their by-product and nobody's to claim."""

    def written_at(path: str) -> int | None:
        return os.lstat(site.git.root / path).st_mtime_ns if os.path.lexists(site.git.root / path) else None

    earlier = {path: written_at(path) for path in suspects}
    made = _aftermath(site, before, list(_run_checks(site, job, before))).by_products
    return {*made, *(path for path in suspects if written_at(path) != earlier[path])}


def _aftermath(site: Site, before: Snapshot, results: list[CheckResult]) -> Checked:
    run, after, is_excused = site.run, site.look(), excuses(site)
    by_products: list[str] = []
    touched: list[str] = []
    rewritten: list[str] = []
    for path, change in compare(site.git, before, after).items():
        loose = after.loose.get(path)
        untracked = loose is not None and loose.committed is None
        is_new = change.before is None or path in run.by_products or site.is_litter(path, change._replace(before=None))
        if path in run.contents or path in site.territory.named:
            rewritten.append(path)
        elif path in site.territory:
            (by_products if untracked and is_new else rewritten).append(path)
        elif not is_excused(path, change):
            (by_products if untracked and (change.after or is_new) else touched).append(path)
    return Checked(
        at=site.context.now(),
        digest=digest_of(run.contents),
        results=results,
        by_products=by_products,
        touched=touched,
        rewritten=rewritten,
    )
