"""`orrery gate`."""

import sys
from pathlib import Path

import click

from orrery_engine.cli.options import json_option, print_json, workspace_option
from orrery_engine.cli.talking import say
from orrery_engine.core.context import Context
from orrery_engine.core.text import listed, plural, printable
from orrery_engine.runs import coverage


@click.command()
@click.argument("commits", metavar="[RANGE]", required=False)
@click.option("--staged", is_flag=True, help="What is about to be committed, as in a pre-commit hook.")
@click.option("--waive", metavar="REASON", help="Record that you answer for exactly these contents yourself.")
@workspace_option
@json_option
def gate(commits: str | None, staged: bool, waive: str | None, workspace: Path | None, as_json: bool) -> None:
    """Exit 1 and name the changed files whose contents no accepted run covers.

    It looks at the working tree, at --staged, or at a RANGE such as main..HEAD.
    """
    if (staged and commits) or (waive is not None and not waive.strip()):
        raise click.UsageError("Give either --staged or a RANGE, and a reason with --waive.")
    context = Context.of_process()
    root = context.workspace(workspace)
    files = coverage.gate(context, root, staged=staged, commits=commits)
    if waive:
        coverage.waive(context, root, [file for file in files if not file.holds], printable(waive))
        files = coverage.gate(context, root, staged=staged, commits=commits)
    uncovered = [printable(file.path) for file in files if not file.holds]
    if as_json:
        rows = [{"path": printable(file.path), "runId": file.run, "waiver": file.waiver} for file in files]
        print_json({"passed": not uncovered, "uncovered": uncovered, "files": rows})
    elif uncovered:
        say(f"✗ No accepted run covers {plural(len(uncovered), 'file')}:", fg="red")
        click.echo("".join(f"  {path}\n" for path in uncovered), nl=False)
        stays_staged = Path(context.env.get("GIT_INDEX_FILE", "index")).name == "index"  # Not so with `commit -a`.
        again = " ".join(filter(None, ("orrery gate", "--staged" * (staged and stays_staged), commits)))
        say(f"If these changes are your own, record that: {again} --waive REASON")
        from orrery_engine.runs.moving import former_places

        if places := former_places(context, root):
            say(f"If this project has moved from {listed(places)}, `orrery adopt` brings its runs along.")
    else:
        waived = sum(file.run is None for file in files)
        say(
            f"✓ {plural(len(files), 'changed file')}, all covered{f'; {waived} by a waiver' * bool(waived)}.",
            fg="green",
        )
    sys.exit(bool(uncovered))
