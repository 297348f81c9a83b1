"""`orrery runs` and `orrery jobs`."""

import os
import sys
from pathlib import Path

import click

from orrery_engine.cli.options import everywhere_options, json_option, place_of, print_json
from orrery_engine.cli.talking import ask, say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed, short_duration
from orrery_engine.evidence.wording import when
from orrery_engine.jobs import control, records
from orrery_engine.runs import store, wording
from orrery_engine.runs.records import Run


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@everywhere_options
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="The newest N.")
@click.option("--markdown", is_flag=True, help="The receipt, for a pull request.")
@click.option("--diff", is_flag=True, help="The diff that was last verified.")
@click.option("--claim", is_flag=True, help="The outside changes that wait, or the PATHS, are yours.")
@click.option("--stop", is_flag=True, help="Stop it, and cancel its jobs. The work stays.")
@click.option("--revert", is_flag=True, help="Put a stopped run's files back, after a preview.")
@click.option("--resume", is_flag=True, help="Take an open run to its end, as `spec run` does.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
def runs(
    run_id: str | None,
    everywhere: bool,
    workspace: Path | None,
    limit: int,
    yes: bool,
    as_json: bool,
    paths: tuple[Path, ...],
    **actions: bool,
) -> None:
    """List the runs, or show one: its receipt if it was accepted."""
    chosen = [name for name, wanted in actions.items() if wanted]
    if len(chosen) > 1 or (chosen and run_id is None) or (paths and chosen != ["claim"]):
        raise click.UsageError("Give a run's ID and at most one thing to do with it. Only --claim takes paths.")
    context = Context.of_process()
    if run_id is None:
        _list(context, store.latest(context, place_of(context, everywhere, workspace), limit), as_json, everywhere)
        return
    from orrery_engine.cli import run_report

    run = store.choose(context, run_id)
    if actions["markdown"] or actions["diff"]:
        (run_report.print_markdown if actions["markdown"] else run_report.print_diff)(context, run)
    elif actions["revert"]:
        _revert(context, run, yes, as_json)
    elif actions["resume"]:
        from orrery_engine.cli.spec import confirm_run, see_through
        from orrery_engine.runs.driving import resumable

        confirm_run(context, resumable(context, run.id), yes=yes)
        see_through(context, run, as_json=as_json)
    else:
        if actions["stop"]:
            from orrery_engine.runs.progress import stop

            stop(context, run.id, "stopped by the user")
        elif actions["claim"]:
            _claim(context, run, paths, yes)
        run_report.report(context, run.id, as_json)


def _list(context: Context, found: list[Run], as_json: bool, everywhere: bool) -> None:
    if as_json:
        print_json([wording.summary_of(run) for run in found])
        return
    waiting = _waiting(context, [run for run in found if run.is_open])
    for run in found:
        mark, remark = wording.mark_of(run, waits=run.id in waiting), f"  ({run.setback})" if run.setback else ""
        who = f"{run.id}  {_project(run.workspace) * everywhere}{run.body.title():5}"
        say(f"{when(run.opened, context.now()):6} {who}  {mark!s:11}  {run.spec.title}{remark}")
    if not found:
        say("No run yet. Ask a connected chat to use Orrery, or try `orrery spec run FILE`.")


def _waiting(context: Context, open_runs: list[Run]) -> set[str]:
    if not open_runs:
        return set()
    from orrery_engine.runs.attention import waits_for
    from orrery_engine.setup.approvals import approvals

    known, busy = approvals(context), {job.owner for job in control.running_jobs(context) if job.exclusive}
    return {run.id for run in open_runs if run.id not in busy and waits_for(run, known)}


def _project(workspace: str) -> str:
    return f"{os.path.basename(workspace):12}  "


def _claim(context: Context, run: Run, paths: tuple[Path, ...], yes: bool) -> None:
    from orrery_engine.runs.gates import claimable
    from orrery_engine.runs.verifying import claim

    named = [os.path.relpath((context.cwd / path).parent.resolve() / path.name, run.folder) for path in paths]
    if not named and (named := claimable(run)) and not yes:
        ask(f"Are the changes to {listed(named, 100)} yours?")
    claim(context, run.id, named)


def _revert(context: Context, run: Run, yes: bool, as_json: bool) -> None:
    from orrery_engine.runs.reverting import plan_revert, revert

    plan = plan_revert(context, run.id)
    for path, change in plan.changes.items():
        say(f"{'restore' if change.before else 'remove':8}{path}", err=as_json)
    for path in plan.refused:
        say(f"{'refused':8}{path}, which was edited since the run stopped", err=as_json, fg="red")
    backup = None
    if plan.changes:
        if not yes:
            ask("Put these back?")
        backup = str(revert(context, run.id, plan))
    if as_json:
        print_json({"runId": run.id, "reverted": list(plan.changes), "refused": plan.refused, "backup": backup})
    else:
        say(f"Done. The run's versions are kept in {context.abbreviate(backup)}." if backup else "Nothing to put back.")
    sys.exit(bool(plan.refused))


@click.command()
@everywhere_options
@click.option("--cancel", metavar="ID", help="End this job, with every process that it started.")
@json_option
def jobs(everywhere: bool, workspace: Path | None, cancel: str | None, as_json: bool) -> None:
    """List the latest jobs: launched hosts, checks, and detached runs."""
    context = Context.of_process()
    if cancel is not None:
        if (job := records.load(context, cancel)).state is not records.JobState.RUNNING:
            raise OrreryError(f"{job.id} has ended already: {job.state}.", "There is nothing to cancel.")
        control.cancel(context, job)
        found = [records.load(context, cancel)]
    else:
        found = control.latest_jobs(context, place_of(context, everywhere, workspace), 50)
    if as_json:
        keys = ("id", "owner", "workspace", "title", "state", "detail", "started", "ended")
        print_json([{key: getattr(job, key) for key in keys} for job in found])
        return
    for job in found:
        took = short_duration(((job.ended or context.now()) - job.started).total_seconds())
        what = ": ".join(filter(None, (job.title, job.detail)))
        whose = f"{job.id}  {job.owner}  {_project(job.workspace) * everywhere}"
        say(f"{when(job.started, context.now()):6} {whose}{job.state:11} {took:>6}  {what}")
    if not found:
        say("No job yet.")
