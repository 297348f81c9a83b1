"""`orrery sync`."""

import signal
from contextlib import suppress
from copy import copy
from pathlib import Path

import click

from orrery_engine.cli.options import json_option, print_json, workspace_option
from orrery_engine.cli.talking import say
from orrery_engine.core.context import Context
from orrery_engine.memory import daemon, settings, syncthing, teams
from orrery_engine.memory.status import describe, status


@click.group()
def sync() -> None:
    """Share a project's memory with a team, through a private Syncthing."""


@sync.command("daemon")
@click.option("--detach", is_flag=True, help="Run in the background.")
@click.option("--stop", is_flag=True, help="Stop the one that runs.")
@click.option("--listen", metavar="tcp://HOST:PORT", help=f"At first {settings.DEFAULT_LISTEN}.")
@click.option("--local-discovery/--no-local-discovery", default=None, help="At first on.")
@click.option("--discovery-server", metavar="URL", help="At first none; '' for none again.")
@click.option("--relay", metavar="URL", help="At first none; '' for none again.")
@json_option
def run_daemon(detach: bool, stop: bool, as_json: bool, **network: str | bool | None) -> None:
    """Sync until interrupted. The network options are remembered."""
    context, chosen = Context.of_process(), {name: value for name, value in network.items() if value is not None}
    if stop and (detach or chosen):
        raise click.UsageError("--stop takes no other option.")
    if stop:
        daemon.stop(context)
    else:
        daemon.prepare(context, chosen)
        if detach:
            daemon.start(context)
        elif not syncthing.is_running(context):
            say("Syncing. Press ctrl+c to stop.", err=as_json)
            for ending in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(ending, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                daemon.serve(context)
    _report(context, as_json)


@sync.command("status")
@json_option
def show_status(as_json: bool) -> None:
    """Show whether it runs, what is shared, and with whom."""
    _report(Context.of_process(), as_json)


@sync.group()
def team() -> None:
    """Choose whom this project's memory is shared with."""


@team.command()
@click.argument("name", required=False)
@workspace_option
@json_option
def create(name: str | None, workspace: Path | None, as_json: bool) -> None:
    """Make a team for this project."""
    context = Context.of_process()
    teams.create(context, context.workspace(workspace), name)
    _report(context, as_json, "Next, `orrery sync team invite` prints an invitation.")


@team.command()
@click.argument("device", required=False)
@click.option("--name", default="", help="What to call DEVICE.")
@click.option(
    "--address",
    "addresses",
    metavar="tcp://HOST:PORT",
    multiple=True,
    help="Beyond the local network: where this machine is reached, or with DEVICE, where that is.",
)
@workspace_option
@json_option
def invite(device: str | None, name: str, addresses: tuple[str, ...], workspace: Path | None, as_json: bool) -> None:
    """Print an invitation, or admit the DEVICE of someone who has joined with one."""
    context = Context.of_process()
    if device is not None:
        teams.admit(context, context.workspace(workspace), device, name, addresses)
        _report(context, as_json)
        return
    code = teams.invite(context, context.workspace(workspace), addresses)
    if as_json:
        print_json({"invitation": code})
    else:
        say("Your teammate runs this in their clone, and sends you the command that it prints:", err=True)
        say(f"orrery sync team join {code}")


@team.command()
@click.argument("invitation")
@workspace_option
@json_option
def join(invitation: str, workspace: Path | None, as_json: bool) -> None:
    """Share this project's memory, with what it holds already, with the inviter's team."""
    context = Context.of_process()
    teams.join(context, context.workspace(workspace), invitation)
    device = settings.load(context).device
    _report(context, as_json, f"Nothing is exchanged until the inviter runs: orrery sync team invite {device}")


@team.command()
@click.argument("device")
@workspace_option
@json_option
def remove(device: str, workspace: Path | None, as_json: bool) -> None:
    """Stop sharing with DEVICE. It keeps what it has."""
    context = Context.of_process()
    teams.remove(context, context.workspace(workspace), device)
    _report(context, as_json)


@team.command()
@workspace_option
@json_option
def leave(workspace: Path | None, as_json: bool) -> None:
    """Stop sharing this project's memory. The entries stay."""
    context = Context.of_process()
    teams.leave(context, context.workspace(workspace))
    _report(context, as_json)


for shortcut in map(copy, (invite, join)):
    shortcut.hidden = True
    sync.add_command(shortcut)


def _report(context: Context, as_json: bool, next_step: str = "") -> None:
    if as_json:
        print_json(status(context))
        return
    for label, text in describe(status(context)):
        say(f"{label:9}{text}")
    if next_step:
        say(next_step, bold=True)
