"""Accepts a run, if what is in the tree is still what was checked and reviewed."""

import shutil

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.runs import gates
from orrery_engine.runs.coverage import cover
from orrery_engine.runs.implementing import prove_again
from orrery_engine.runs.progress import due, record
from orrery_engine.runs.receipt import draw_up
from orrery_engine.runs.records import Accepted, Authorised, Run, State, digest_of
from orrery_engine.runs.site import Site
from orrery_engine.runs.spec import Lane
from orrery_engine.runs.verifying import catch_up


def accept(context: Context, run_id: str, *, authorise_pr: bool = False) -> Run:
    run = due(context, run_id)
    if authorise_pr and run.lane is not Lane.LUNA:
        raise gates.OutOfOrderError(run, "Only Luna's pull request is authorised here.")
    if run.state is not State.ACCEPTED:
        gates.require(run, gates.Signal.ACCEPT)
        run = catch_up(context, prove_again(context, run))
        if run.state is not State.ACCEPT:
            raise gates.OutOfOrderError(run, "It is not accepted.")
        now, site, contents = context.now(), Site(context, run), run.contents
        repository, steps = site.git.common_folder(), site.steps_from_the_commit()
        event = Accepted(
            at=now, digest=digest_of(contents), receipt=msgspec.Raw(msgspec.json.encode(draw_up(run, now)))
        )
        run = record(context, run, event, lambda ledger: cover(ledger, repository, steps, now, run=run_id))
        shutil.rmtree(site.kept, ignore_errors=True)  # Only a stopped run can be reverted.
    if authorise_pr and not run.last(Authorised):
        run = record(context, run, Authorised(at=context.now()))
    return run
