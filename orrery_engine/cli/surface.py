"""`orrery surface`."""

import sys
from functools import partial

import click

from orrery_engine.cli.confirming import carry_out
from orrery_engine.cli.options import json_option, print_json
from orrery_engine.cli.talking import at_a_terminal, print_diff, say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.mending import plan_refresh
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.surface_diff import Review, review_surface


@click.group()
def surface() -> None:
    """Review and approve what Orrery tells a model: its tools, role texts and skills."""


@surface.command()
@json_option
def review(as_json: bool) -> None:
    """Show what differs from the approved surface, permission-bearing changes first."""
    found = review_surface(Context.of_process())
    if as_json:
        print_json(found)
    else:
        _print(found)


@surface.command()
def approve() -> None:
    """Approve the present surface. It needs a person at a terminal, and has no --yes."""
    context = Context.of_process()
    found = review_surface(context)
    if not found.changed:
        say(found.headline)
        return
    if not (at_a_terminal() and sys.stdout.isatty()):
        raise OrreryError(
            "Only a person can approve the tool surface.", "Run this in a terminal, or press d in orrery-tui."
        )
    _print(found)
    if not click.confirm("Approve these changes for all your projects?"):
        raise OrreryError("Nothing was approved.", "")
    Consent(context, Asker.PERSON).approve_surface(found.tools_digest)
    say("Approved.", fg="green")
    if plan_refresh(context).changes:
        try:
            carry_out(context, partial(plan_refresh, context), yes=False, as_json=False)
        except OrreryError as error:
            say(f"{error} `orrery refresh` offers this again.")


def _print(found: Review) -> None:
    say(found.headline, bold=True)
    say(f"approved {found.approved_tools_digest or 'nothing yet'}")
    say(f"present  {found.tools_digest}")
    for difference in found.differences:
        sign, colour = ("!", "yellow") if difference.permission_bearing else ("·", None)
        say("")
        say(f"{sign} {difference.kind}: {difference.subject}", fg=colour, bold=True)
        print_diff(difference.diff)
