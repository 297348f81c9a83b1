"""Shows a plan, asks, and carries it out."""

from contextlib import nullcontext

from orrery_engine.cli.options import print_json
from orrery_engine.cli.talking import ask, at_a_terminal, print_diff, say
from orrery_engine.core.context import Context
from orrery_engine.setup import journal
from orrery_engine.setup.consent import Consent, Planner, require_unblocked
from orrery_engine.setup.plan import Action, Plan
from orrery_engine.setup.profile import Asker


def carry_out(context: Context, planner: Planner, *, yes: bool, as_json: bool) -> None:
    consent = Consent(context, Asker.PERSON)
    # With nobody to wait for, no other process need come between the preview and the change.
    with journal.exclusive(context) if yes else nullcontext():
        if yes or at_a_terminal():
            consent.recover()
        preview = consent.preview(planner)
        plan = preview.plan
        if not as_json or (not yes and at_a_terminal()):
            _print_plan(context, plan, err=as_json)
        elif not yes:
            print_json(_as_json(plan) | {"applied": False})
        require_unblocked(plan)
        if not yes:
            ask("Go ahead?")
            if plan.affects_every_project:
                ask("This affects every project of yours. Are you sure?")
        outcome = consent.confirm(plan.operation, preview.token, preview.second_token)
    if as_json:
        print_json(_as_json(plan) | {"applied": True, "backups": outcome.backups})
        return
    if outcome.backups:
        say(f"What was replaced is kept in {context.abbreviate(outcome.backups[0].rpartition('/')[0])}.")
    say(f"Done. {plan.next_step}".strip(), fg="green")


def _print_plan(context: Context, plan: Plan, *, err: bool) -> None:
    """The contents come first, so that the list of files is what stands above the question."""
    for change in plan.changes:
        if (change.action is not Action.REMOVE or change.state is None) and (lines := change.diff()):
            say(context.abbreviate(change.path), err=err, bold=True)
            print_diff([*lines, ""], err=err)
    say(plan.summary, err=err, bold=True)
    for change in plan.listed_changes:
        say(f"  {change.action} {change.path}", err=err, fg="red" if change.action is Action.BLOCKED else None)
    for warning in plan.warnings:
        say(f"! {warning}", err=err, fg="yellow")


def _as_json(plan: Plan) -> dict[str, object]:
    files = [{"path": str(c.path), "action": c.action, "role": c.role, "diff": c.diff()} for c in plan.changes]
    return {
        "operation": plan.operation,
        "summary": plan.summary,
        "files": files,
        "roleIds": plan.role_ids,
        "warnings": [*plan.obstacles, *plan.warnings],
        "planDigest": plan.digest,
    }
