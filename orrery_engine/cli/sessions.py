"""`orrery run`, `sessions`, `resume` and `phantom`."""

import shutil
import sys
from pathlib import Path

import click

from orrery_engine.accounts.choosing import within
from orrery_engine.cli.options import Command, everywhere_options, json_option, place_of, print_json, workspace_option
from orrery_engine.cli.talking import at_a_terminal, say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.wording import when
from orrery_engine.hosts.conversations import host_run_by
from orrery_engine.sessions import listing, running
from orrery_engine.sessions.listing import Conversation

_SHOWN = 20
_sandbox_option = click.option("--sandbox", "-e", metavar="SANDBOX", help="In this sandbox.")


def _running_options(command: Command) -> Command:
    command = click.option("--non-phantom", is_flag=True, help="Do not supervise the host.")(command)
    return click.option("--account", "-a", metavar="ACCOUNT", help="Under this account.")(_sandbox_option(command))


@click.command(context_settings={"allow_interspersed_args": False})
@_running_options
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(account: str | None, sandbox: str | None, non_phantom: bool, command: tuple[str, ...]) -> None:
    """Run any command under an account or in a sandbox. A host's chat is supervised, so that phantom can switch it."""
    kind = host_run_by(command[0])
    if kind and command[1:2] == ("--non-phantom",):
        non_phantom, command = True, (command[0], *command[2:])
    context = within(Context.of_process(), kind.host.name if kind else None, account, sandbox)
    sys.exit(running.run(context, command, None if non_phantom else _tell))


@click.command()
@everywhere_options
@_sandbox_option
@click.option("--limit", type=click.IntRange(1, 10**9), default=_SHOWN, show_default=True, help="The latest N.")
@json_option
def sessions(everywhere: bool, workspace: Path | None, sandbox: str | None, limit: int, as_json: bool) -> None:
    """List this project's conversations across hosts, the latest first."""
    context = within(Context.of_process(), sandbox=sandbox)
    found = listing.conversations(context, place_of(context, everywhere, workspace))
    if as_json:
        print_json(listing.titled(found[:limit]))
    elif found:
        _list(context, found, limit, everywhere)
    else:
        say("No conversation yet." if everywhere else "No conversation in this project yet. --all lists every one.")


@click.command()
@click.argument("choice", metavar="[INDEX|ID]", required=False)
@everywhere_options
@_running_options
@click.argument("host_options", metavar="[-- HOST_OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def resume(
    choice: str | None,
    everywhere: bool,
    workspace: Path | None,
    account: str | None,
    sandbox: str | None,
    non_phantom: bool,
    host_options: tuple[str, ...],
) -> None:
    """Resume a conversation by its index or the start of its id, or pick one from a list."""
    if choice and choice.startswith("-"):
        host_options = (choice, *host_options)
        choice = None
    context = within(Context.of_process(), sandbox=sandbox)
    found = listing.conversations(context, place_of(context, everywhere, workspace))
    chosen = _pick(context, found, everywhere) if choice is None else listing.choose(context, found, choice)
    context = within(context, chosen.host, account)
    sys.exit(running.resume(context, chosen, host_options, None if non_phantom else _tell))


@click.command()
@click.argument("words", metavar="ACCOUNT | sandbox NAME", nargs=-1)
@workspace_option
@click.option("--chat", type=int, metavar="PID", help="Which supervised chat, if there are several.")
@click.option("--session", metavar="ID", help="Its conversation, if the logs leave that open.")
@json_option
def phantom(
    words: tuple[str, ...], workspace: Path | None, chat: int | None, session: str | None, as_json: bool
) -> None:
    """From another terminal, restart a supervised chat under another account, with the same conversation."""
    from orrery_engine.sessions.phantom import ask_from_terminal, switch_in

    context = Context.of_process()
    switch = ask_from_terminal(context, switch_in(words), str(context.workspace(workspace)), chat, session)
    if as_json:
        print_json(switch)
    else:
        say(f"Switching {f'conversation {switch.session}' if switch.session else 'the empty chat'} to {switch}.")


def _list(context: Context, found: list[Conversation], limit: int, everywhere: bool) -> None:
    shown, ids = listing.titled(found[:limit]), listing.short_ids(found)
    id_width = max(len(ids[each.id]) for each in shown)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for each in shown:
        time, place = when(each.updated, context.now()), f"{context.abbreviate(each.folder)}  " * everywhere
        line = f"{each.index:3}  {time:6}  {each.host_title:11}  {ids[each.id]:{id_width}}  {place}{each.title}"
        say(line if len(line) <= width else line[: width - 1] + "…")
    if len(found) > limit:
        say(f"and {len(found) - limit:,} more, which `orrery sessions --limit {len(found)}` shows", dim=True)


def _pick(context: Context, found: list[Conversation], everywhere: bool) -> Conversation:
    if not found:
        raise OrreryError("There is no conversation to resume here.", "--all looks in every project.")
    if not at_a_terminal():
        raise OrreryError("There is no terminal to pick at.", "Give an index or an id from `orrery sessions`.")
    _list(context, found, _SHOWN, everywhere)
    while True:
        try:
            return listing.choose(context, found, click.prompt("Resume which", default="1", err=True).strip())
        except OrreryError as error:
            say(error.cause, err=True)


def _tell(message: str, must_be_read: bool) -> None:
    say(f"Orrery: {message}", err=True, fg="yellow" if must_be_read else None)
    if must_be_read:
        click.prompt("Press enter to go on", default="", show_default=False, prompt_suffix=". ", err=True)
