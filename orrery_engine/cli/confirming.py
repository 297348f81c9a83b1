"""Shows a plan, asks, and carries it out."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

import click

from orrery_engine.cli.options import json_option, print_json
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable
from orrery_engine.setup import journal
from orrery_engine.setup.consent import Consent, Planner, require_unblocked
from orrery_engine.setup.plan import Action, Plan
from orrery_engine.setup.profile import Asker

Command = TypeVar("Command", bound=Callable[..., Any])
_DIFF_COLOURS = {"+": "green", "-": "red"}


def confirm_options(command: Command) -> Command:
    return click.option("--yes", "-y", is_flag=True, help="Do not ask. Without a terminal, only this applies it.")(
        json_option(command)
    )


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def say(text: str, *, err: bool = False, **style: Any) -> None:
    click.secho(printable(text), err=err, **style)


def print_diff(lines: list[str], *, err: bool = False) -> None:
    for line in lines:
        say(f"    {line}", err=err, fg=_DIFF_COLOURS.get(line[:1]))


def carry_out(context: Context, planner: Planner, *, yes: bool, as_json: bool) -> None:
    consent = Consent(context, Asker.PERSON)
    # With nobody to wait for, no other process need come between the preview and the change.
    with journal.exclusive(context) if yes else nullcontext():
        if yes or at_a_terminal():
            consent.recover()
        preview = consent.preview(planner)
        plan = preview.plan
        if not as_json or (not yes and at_a_terminal()):
            _print_plan(plan, err=as_json)
        elif not yes:
            print_json(_as_json(plan) | {"applied": False})
        require_unblocked(plan)
        if not yes:
            _ask(plan)
        outcome = consent.confirm(plan.operation, preview.token, preview.second_token)
    if as_json:
        print_json(_as_json(plan) | {"applied": True, "backups": outcome.backups})
        return
    if outcome.backups:
        say(f"What was replaced is kept in {context.abbreviate(outcome.backups[0].rpartition('/')[0])}.")
    say(f"Done. {plan.next_step}".strip(), fg="green")


def _ask(plan: Plan) -> None:
    if not at_a_terminal():
        raise OrreryError("Nothing was changed: there is no terminal to ask at.", "Add --yes to go ahead.")
    questions = ["Go ahead?", *["This affects every project of yours. Are you sure?"] * plan.affects_every_project]
    if not all(click.confirm(question, err=True) for question in questions):
        raise OrreryError("Nothing was changed.", "")


def _print_plan(plan: Plan, *, err: bool) -> None:
    say(plan.summary, err=err, bold=True)
    for change in (change for change in plan.changes if (change.before, change.after) != (None, None)):
        say(f"  {change.action} {change.path}", err=err, fg="red" if change.action is Action.BLOCKED else None)
        if change.action is not Action.REMOVE or change.state is None:
            print_diff(change.diff(), err=err)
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
