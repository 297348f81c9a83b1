"""`orrery account`."""

from typing import Any

import click

from orrery_engine.accounts import choosing, listing, managing, store
from orrery_engine.accounts.store import ORIGIN
from orrery_engine.cli import completion
from orrery_engine.cli.options import json_option
from orrery_engine.cli.shell import aligned, report, switch
from orrery_engine.cli.talking import ask, confirm_options, say
from orrery_engine.core.context import Context
from orrery_engine.hosts.accounts import HOUSINGS, housing_for


def _host_name(_: object, __: object, client: str | None) -> str | None:
    return None if client is None else housing_for(client).host.name


_HOST: dict[str, Any] = {"metavar": "HOST", "callback": _host_name, "shell_complete": completion.hosts}
_client_option = click.option("--client", help="Only this host.", **_HOST)
_name_argument = click.argument("name", shell_complete=completion.accounts)
_login_arguments = click.argument("login_arguments", nargs=-1, metavar="[-- LOGIN_ARGUMENTS]")


@click.group()
def account() -> None:
    """Several logins for one host, which share conversations and roles."""


@account.command()
@click.argument("name")
@click.option("--client", required=True, help=f"One of {', '.join(HOUSINGS)}.", **_HOST)
@click.option("--no-login", is_flag=True, help="Only make the folder.")
@_login_arguments
@json_option
def add(name: str, client: str, no_login: bool, login_arguments: tuple[str, ...], as_json: bool) -> None:
    """Make a config folder, and run the host's own login in it."""
    context = Context.of_process()
    if not no_login:
        managing.login_program(context, client)
    added = managing.add_account(context, client, name)
    row = listing.account_row(context, client, added)
    if row.caveat:
        say(row.caveat, err=True, fg="yellow")
    if not no_login:
        managing.sign_in(context, added, login_arguments)
    report(row, as_json, f"Added {name} on {client}. Switch with: {row.command()}")


@account.command()
@_name_argument
@_client_option
@_login_arguments
def login(name: str, client: str | None, login_arguments: tuple[str, ...]) -> None:
    """Run the host's own login again."""
    context = Context.of_process()
    managing.sign_in(context, managing.one_account(context, name, client), login_arguments)


@account.command("list")
@_client_option
@json_option
def list_accounts(client: str | None, as_json: bool) -> None:
    """List the accounts. A * marks those that this shell uses."""
    context = Context.of_process()
    rows = listing.accounts(context, client)
    cells = [("*" if row.current else " ", row.client, row.name, context.abbreviate(row.folder)) for row in rows]
    report(rows, as_json, *aligned(cells))


@account.command()
@click.argument("name", required=False, shell_complete=completion.accounts)
@_client_option
@json_option
def show(name: str | None, client: str | None, as_json: bool) -> None:
    """Describe the accounts of this name, or else those that this shell uses."""
    context = Context.of_process()
    if name not in (None, ORIGIN):
        store.read(context).named(name, client)
    rows = [row for row in listing.accounts(context, client) if (row.current if name is None else row.name == name)]
    facts = [fact for row in rows for fact in (("", ""), ("account", row.name), *row.facts(context))]
    report(rows, as_json, *aligned(facts[1:]))


@account.command()
@_name_argument
@_client_option
@json_option
def use(name: str, client: str | None, as_json: bool) -> None:
    """Switch this shell to an account, on every host that has one of this name. `origin` is your own."""
    switch(lambda context: choosing.within(context, client, name), as_json)


@account.command()
@_name_argument
@_client_option
@confirm_options
def remove(name: str, client: str | None, yes: bool, as_json: bool) -> None:
    """Delete an account's folder, with its login. Conversations stay."""
    context = Context.of_process()
    found = managing.one_account(context, name, client)
    question = managing.removal_question(context, found)
    if not yes:
        ask(question)
    managing.remove_account(context, found)
    report({"removed": name, "client": found.client}, as_json, f"Removed {name} on {found.client}.")
