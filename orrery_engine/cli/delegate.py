"""`orrery delegate`."""

import sys
from pathlib import Path
from typing import Any

import click

from orrery_engine.cli import errand_report
from orrery_engine.cli.options import json_option, workspace_option
from orrery_engine.core.context import Context
from orrery_engine.council import errands


@click.command()
@click.argument("prompt", required=False)
@click.option("--client", help="The host. Default: one with pins here, else the first on PATH.")
@click.option("--model", help="The exact model id that must run. Default: the host's choice, which is reported.")
@click.option("--effort", help="The effort that it must run at.")
@click.option("--account", "-a", help="Under this account.")
@click.option("--sandbox", "-e", help="In this sandbox.")
@click.option("--write", is_flag=True, help="Let it change files in the workspace, this time.")
@click.option("--resume", metavar="ID", help="Go on with this delegation, by id or name. With no prompt, show it.")
@click.option("--name", "--session", help="Start the session of this name, or go on with it.")
@click.option("--list", "listing", is_flag=True, help="List this workspace's delegations, councils and drafts.")
@workspace_option
@json_option
def delegate(prompt: str | None, listing: bool, workspace: Path | None, as_json: bool, **wish: Any) -> None:
    """Give one task to a host, read-only unless --write. The PROMPT - is read from stdin.

    The answer goes to stdout; progress, and what really ran, to stderr.
    """
    context = Context.of_process()
    context.refuse_launched_worker()
    root = context.workspace(workspace)
    if listing:
        errand_report.print_list(context, str(root), as_json)
        return
    if prompt is None and wish["resume"] is None:
        raise click.UsageError("Give a PROMPT, or --list.")
    if prompt is None:
        errand_report.conclude(context, errands.load(context, wish["resume"], str(root)).id, as_json)
        return
    from orrery_engine.council import asking, delegating
    from orrery_engine.jobs.records import log_lines
    from orrery_engine.setup.profile import Asker

    earlier = errands.find(context, wish["resume"] or wish["name"] or "", str(root))
    lines_before = len(log_lines(context, earlier.id)) if earlier else 0
    text = sys.stdin.read(asking.LARGEST_PROMPT + 1) if prompt == "-" else prompt
    errand = delegating.delegate(context, Asker.PERSON, root, delegating.Wish(prompt=text, **wish))
    errand_report.follow(context, errand, lines_before)
    errand_report.conclude(context, errand.id, as_json)
