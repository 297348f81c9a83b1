"""`orrery connect` and `orrery disconnect`."""

from functools import partial
from pathlib import Path

import click

from orrery_engine.cli.confirming import carry_out
from orrery_engine.cli.options import Command, workspace_option
from orrery_engine.cli.talking import at_a_terminal, confirm_options
from orrery_engine.core.context import Context
from orrery_engine.hosts.adapters import ADAPTERS, adapter_for
from orrery_engine.setup.connecting import plan_connect, plan_disconnect, plan_plugin
from orrery_engine.setup.guarding import GUARD_OFFER, has_guard


def _target_options(command: Command) -> Command:
    folder = click.Path(file_okay=False, path_type=Path, resolve_path=True)
    command = workspace_option(confirm_options(command))
    command = click.option("--plugin", type=folder, metavar="DIR", help="A plugin and marketplace in this folder.")(
        command
    )
    return click.argument("client", required=False)(command)


def _require_one(client: str | None, plugin: Path | None) -> None:
    if (client is None) == (plugin is None):
        raise click.UsageError(f"Give either --plugin DIR or one of {', '.join(ADAPTERS)}.")


@click.command()
@_target_options
@click.option("--guard/--no-guard", default=None, help="A hook that stops a substituted worker and Sol's writes.")
def connect(
    client: str | None, plugin: Path | None, workspace: Path | None, guard: bool | None, yes: bool, as_json: bool
) -> None:
    """Register the MCP server and the skills with a host. Only Orrery's own entries change."""
    _require_one(client, plugin)
    if plugin and guard:
        raise click.UsageError("A plugin has no guard. Name the host instead of --plugin.")
    context = Context.of_process()
    if plugin:
        planner = partial(plan_plugin, context, plugin)
    else:
        adapter, workspace = adapter_for(client or ""), context.workspace(workspace)
        if guard is None and adapter.guard and not yes and at_a_terminal():
            guard = has_guard(context, adapter, workspace) or click.confirm(GUARD_OFFER, default=True, err=True)
        planner = partial(plan_connect, context, adapter, workspace, guard)
    carry_out(context, planner, yes=yes, as_json=as_json)


@click.command()
@_target_options
def disconnect(client: str | None, plugin: Path | None, workspace: Path | None, yes: bool, as_json: bool) -> None:
    """Undo `orrery connect`."""
    _require_one(client, plugin)
    context = Context.of_process()
    adapter = None if client is None else adapter_for(client)
    planner = partial(plan_disconnect, context, adapter, plugin or context.workspace(workspace))
    carry_out(context, planner, yes=yes, as_json=as_json)
