"""`orrery doctor` and `orrery plan`."""

import sys
from itertools import groupby
from pathlib import Path

import click
from rich.table import Table
from rich.text import Text

from orrery_engine.cli.options import json_option, print_json
from orrery_engine.cli.setup import wanted_by, where_options
from orrery_engine.cli.tables import console, marked
from orrery_engine.core.context import Context
from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.core.text import printable
from orrery_engine.setup.doctor import LEVEL_MARKS, diagnose, is_healthy
from orrery_engine.setup.planner import FITNESS_MARKS, GUARANTEES, Contract, assess, guarantees


@click.command()
@where_options
@json_option
def doctor(workspace: Path | None, client: str | None, scope: str | None, as_json: bool) -> None:
    """Look for whatever would make a pin fail, and give its cure. Exits 1 if there is a problem."""
    context = Context.of_process()
    findings = diagnose(context, wanted_by(context, workspace, client, scope))
    if as_json:
        print_json({"healthy": is_healthy(findings), "findings": findings})
    else:
        out = console(context)
        for seen, group in groupby(findings, lambda finding: finding.seen):
            table = Table.grid(padding=(0, 2))
            for is_label in (True, True, False):
                table.add_column(no_wrap=is_label, overflow="fold")
            for finding in group:
                cure = Text(f"\n{printable(finding.cure)}" if finding.cure else "", "dim")
                table.add_row(
                    marked(LEVEL_MARKS[finding.level]), finding.client or "", Text(printable(finding.message)) + cure
                )
            out.print(Text(f"Seen {seen}", "bold"), table, "", sep="\n")
    sys.exit(0 if is_healthy(findings) else 1)


@click.command()
@click.option("--require-effort", is_flag=True, help="A role's effort must bind.")
@click.option(
    "--minimum-readonly", type=click.Choice([*map(str, ReadOnly)]), default=ReadOnly.PROMPT_ONLY.value, help="For Sol."
)
@click.option(
    "--scope", type=click.Choice([*map(str, Scope)]), default=Scope.PROJECT.value, help="Where the roles would go."
)
@json_option
def plan(require_effort: bool, minimum_readonly: str, scope: str, as_json: bool) -> None:
    """Show which hosts honour a contract, and why each other one is refused."""
    hosts = assess(Contract(require_effort, ReadOnly(minimum_readonly), Scope(scope)))
    if as_json:
        print_json(hosts)
        return
    out = console(Context.of_process())
    table = Table("", "host", *GUARANTEES, box=None, padding=(0, 1, 0, 0))
    for host in hosts:
        if host.capabilities:
            table.add_row(marked(FITNESS_MARKS[host.eligible])[:1], host.client, *guarantees(host.capabilities))
    out.print(table, "", sep="\n")
    for host in hosts:
        for remark in host.reasons or host.conditions:
            out.print(marked(FITNESS_MARKS[host.eligible])[:1] + f" {host.client}: {remark}", soft_wrap=True)
