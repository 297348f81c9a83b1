"""`orrery approvals`."""

import posixpath
from pathlib import Path

import click

from orrery_engine.cli.options import everywhere_options, json_option, place_of, print_json, workspace_option
from orrery_engine.cli.talking import ask, confirm_options, say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.launcher import Rights
from orrery_engine.setup import approvals as engine
from orrery_engine.setup.approvals import Approval, Kind, Right


@click.group()
def approvals() -> None:
    """What a model may do through MCP in a workspace."""


@approvals.command("list")
@everywhere_options
@json_option
def list_approvals(everywhere: bool, workspace: Path | None, as_json: bool) -> None:
    """List what you have approved, and what waits."""
    context = Context.of_process()
    _report(context, engine.approvals(context, place_of(context, everywhere, workspace)), as_json)


@approvals.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--usual", is_flag=True, help="What an ordinary run in this project needs.")
@click.option("--launch", type=click.Choice([*map(str, Rights)]), help="Starting hosts with at most these rights.")
@click.option("--account", metavar="NAME", help="With --launch: under this account.")
@click.option("--sandbox", metavar="NAME", help="With --launch: in this sandbox.")
@click.option("--check", "commands", metavar="COMMAND", multiple=True, help="Running this check.")
@click.option("--prefix", is_flag=True, help="With --check: and any plain arguments after it.")
@click.option("--wide", is_flag=True, help="With --check: unconfined, with all your rights.")
@click.option("--own", metavar="PATH", multiple=True, help="A run owning this host configuration or git hook.")
@workspace_option
@confirm_options
def grant(
    ids: tuple[str, ...],
    usual: bool,
    launch: str | None,
    account: str | None,
    sandbox: str | None,
    commands: tuple[str, ...],
    prefix: bool,
    wide: bool,
    own: tuple[str, ...],
    workspace: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Approve what the options name; with none, what waits in this workspace."""
    from orrery_engine.runs import confinement, rights

    if (
        ((prefix or wide) and not commands)
        or ((account or sandbox) and not launch)
        or not all(map(str.strip, commands))
    ):
        raise click.UsageError(
            "--prefix and --wide go with --check COMMAND, and --account and --sandbox with --launch."
        )
    context = Context.of_process()
    root = context.workspace(workspace)
    chosen = [
        *(rights.usual(context, root) if usual else ()),
        *([engine.to_launch(Rights(launch), account, sandbox)] if launch else ()),
        *(rights.to_check(context, command.strip(), prefix=prefix, wide=wide) for command in commands),
        *(Right(Kind.OWN, posixpath.normpath(path)) for path in own),
    ]
    waiting = {each.id: each.right for each in engine.approvals(context, str(root)) if each.granted_at is None}
    if unknown := [name for name in ids if name not in waiting]:
        raise OrreryError(f"{unknown[0]} does not wait in this workspace.", "See `orrery approvals list --all`.")
    if not (chosen := [*chosen, *map(waiting.__getitem__, ids)] or list(waiting.values())):
        raise OrreryError("Nothing waits for an approval in this workspace.", "--usual approves what a run needs.")
    if not yes:
        say(f"From now on in {context.abbreviate(root)}, agents may:", err=True, bold=True)
        for right in chosen:
            say(f"  {right}", err=True)
        if any(right.kind is Kind.CHECK for right in chosen) and not wide:
            say(confinement.describe(context), err=True)
        ask("Approve?")
    engine.grant(context, str(root), chosen)
    if usual and not any(right.kind is Kind.CHECK for right in chosen):
        say(rights.NO_USUAL_CHECK, err=True)
    _report(context, [each for each in engine.approvals(context, str(root)) if each.right in chosen], as_json)


@approvals.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
def revoke(ids: tuple[str, ...], as_json: bool) -> None:
    """Take approvals back, or turn down those that wait."""
    context = Context.of_process()
    _report(context, engine.revoke(context, ids), as_json, "revoked")


def _report(context: Context, found: list[Approval], as_json: bool, state: str | None = None) -> None:
    if as_json:
        print_json(found)
        return
    for each in found:
        word = state or ("approved" if each.granted_at else "waits")
        say(
            f"{each.id}  {word:8}  {context.abbreviate(each.workspace)}  {each.right}",
            fg="yellow" if word == "waits" else None,
        )
    if not found:
        say("Nothing is approved here, and nothing waits. `orrery approvals grant --usual` approves what a run needs.")
