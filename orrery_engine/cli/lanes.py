"""`orrery lanes`."""

from pathlib import Path

import click

from orrery_engine.cli.options import (
    everywhere_options,
    json_option,
    parse_moment,
    place_of,
    print_json,
)
from orrery_engine.core.context import Context
from orrery_engine.core.text import printable
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.evidence.listing import list_lanes
from orrery_engine.evidence.proof import Status
from orrery_engine.hosts import HOSTS

TABLE_ROWS = 50


@click.command()
@everywhere_options
@click.option("--client", "--host", "hosts", multiple=True, type=click.Choice(list(HOSTS)), help="Only this host.")
@click.option("--role", "roles", multiple=True, help="Only this role id, or astra, terra, sol or luna.")
@click.option("--status", "statuses", multiple=True, type=click.Choice([*map(str, Status)]), help="Only this status.")
@click.option("--since", metavar="TIME", help="Started at or after: 30m, 2h, 7d, or a date and time.")
@click.option("--until", metavar="TIME", help="Started before.")
@click.option("--search", default="", metavar="WORDS", help="With all these words in title, role, model, id or reason.")
@click.option(
    "--limit", type=click.IntRange(0, 10**9), help=f"The newest N; 0 is all. Default: {TABLE_ROWS}, JSON all."
)
@json_option
def lanes(
    everywhere: bool,
    workspace: Path | None,
    hosts: tuple[str, ...],
    roles: tuple[str, ...],
    statuses: tuple[str, ...],
    since: str | None,
    until: str | None,
    search: str,
    limit: int | None,
    as_json: bool,
) -> None:
    """List the subagents that your hosts have run, newest first."""
    context = Context.of_process()
    wanted = LaneFilter(
        workspace=place_of(context, everywhere, workspace),
        hosts=hosts,
        roles=roles,
        statuses=tuple(map(Status, statuses)),
        since=parse_moment(since, context.now(), "--since"),
        until=parse_moment(until, context.now(), "--until"),
        search=search,
    )
    listing = list_lanes(context, wanted, TABLE_ROWS if limit is None and not as_json else limit)
    if as_json:
        print_json(listing.lanes)
    else:
        from orrery_engine.cli.tables import print_lanes

        print_lanes(context, listing, wanted)
    for problem in listing.problems:
        click.echo(printable(f"Could not read {context.abbreviate(problem.path)}: {problem.problem}"), err=True)
