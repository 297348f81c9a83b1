"""`orrery magi`."""

from pathlib import Path

import click

from orrery_engine.cli import errand_report
from orrery_engine.cli.options import json_option, output_option, refuse_to_replace, workspace_option
from orrery_engine.cli.talking import say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.council import errands, report
from orrery_engine.evidence.wording import routing


@click.command()
@click.argument("topics", required=False)
@click.option("--rounds", type=click.IntRange(1, 10), default=3, show_default=True)
@click.option(
    "--member",
    "named",
    metavar="HOST[=MODEL[,EFFORT]]",
    multiple=True,
    help="Default: each host on PATH, on Sol's pin.",
)
@click.option("--show", metavar="ID", help="A saved council, in place of a new one.")
@output_option("Write the report as Markdown.")
@workspace_option
@json_option
def magi(
    topics: str | None,
    rounds: int,
    named: tuple[str, ...],
    show: str | None,
    output: Path | None,
    force: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Ask a council of several vendors' models about TOPICS, separated by semicolons, and count their votes."""
    if (topics is None) == (show is None):
        raise click.UsageError("Give either TOPICS or --show ID. `orrery delegate --list` lists the saved ones.")
    refuse_to_replace(output, force)
    context = Context.of_process()
    if topics is not None:
        from orrery_engine.council.magi import choose_members, convene
        from orrery_engine.setup.profile import Asker

        root = context.workspace(workspace)
        errand = convene(context, Asker.PERSON, root, topics, rounds, choose_members(context, root, named))
        for member in errand.members:
            say(f"{member.client}: {routing(member.model, member.effort)}", err=True)
        errand_report.follow(context, errand)
        show = errand.id
    errand = errands.load(context, show or "")
    if not errand.topics:
        raise OrreryError(f"{errand.id} is a {errand.kind}.", f"`orrery delegate --resume {errand.id}` shows it.")
    if output:
        output.write_text(report.as_markdown(errand), encoding="utf-8")
    errand_report.conclude(context, errand.id, as_json)
