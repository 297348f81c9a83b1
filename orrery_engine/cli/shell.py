"""Commands that change or describe the current shell."""

import os
from collections.abc import Callable, Sequence

import click

from orrery_engine.accounts import choosing
from orrery_engine.accounts.store import ORIGIN
from orrery_engine.cli import completion, shell_scripts
from orrery_engine.cli.options import json_option, print_json
from orrery_engine.cli.talking import say
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.accounts import housing_for

_SET_UP = (
    'Add `eval "$(orrery shell-init bash)"` to ~/.bashrc, the same with zsh to ~/.zshrc, or '
    "`orrery shell-init fish | source` to config.fish, and open a new shell. `orrery run` needs none of this."
)


def switch(choose: Callable[[Context], Context], as_json: bool) -> None:
    """Hands the shell's function what it must change."""
    context = Context.of_process()
    chosen = choose(context)
    if (shell := context.env.get(shell_scripts.SHELL_VARIABLE, "")) not in shell_scripts.SHELLS:
        raise OrreryError("Only Orrery's shell function can change this shell.", _SET_UP)
    with open(shell_scripts.CHANGES_DESCRIPTOR, "wb", closefd=False) as changes:
        changes.write(shell_scripts.changes(shell, context.env, chosen.env))
    now = choosing.current(chosen)
    places = [f"the sandbox {now.sandbox}"] * (now.sandbox != ORIGIN)
    places += [f"{name} on {host}" for host, name in now.accounts.items() if name != ORIGIN]
    report(now, as_json, f"This shell now uses {', '.join(places) or ORIGIN}.")


def report(value: object, as_json: bool, *lines: str) -> None:
    if as_json:
        print_json(value)
    else:
        for line in lines:
            say(line)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@click.command()
@click.argument("sandbox", shell_complete=completion.sandboxes)
@json_option
def enter(sandbox: str, as_json: bool) -> None:
    """Enter a sandbox, in this shell only."""
    if sandbox == ORIGIN:
        raise OrreryError("origin is not a sandbox: it is where you are outside one.", "Run `orrery exit`.")
    switch(lambda context: choosing.within(context, sandbox=sandbox), as_json)


@click.command("exit")
@json_option
def leave(as_json: bool) -> None:
    """Put the environment back as it was before `enter`. Outside a sandbox, as it was before `account use`."""
    switch(choosing.leaving, as_json)


@click.command()
@click.argument("host", shell_complete=completion.hosts)
@json_option
def which(host: str, as_json: bool) -> None:
    """Print the config folder that a host uses in this shell."""
    context, found = Context.of_process(), housing_for(host).host
    now, folder = choosing.current(context), found.home(context)
    if as_json:
        account = now.accounts[found.name]
        print_json({"client": found.name, "folder": str(folder), "account": account, "sandbox": now.sandbox})
    else:
        click.echo(os.fsencode(folder))


@click.command("shell-init")
@click.argument("shell", type=click.Choice(list(shell_scripts.SHELLS)))
def shell_init(shell: str) -> None:
    """Print the shell function for `enter`, `exit` and `account use`, with completion.

    \b
    bash, zsh:  eval "$(orrery shell-init bash)"
    fish:       orrery shell-init fish | source
    """
    click.echo(shell_scripts.setup(shell), nl=False)
