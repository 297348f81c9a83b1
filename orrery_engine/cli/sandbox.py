"""`orrery sandbox`."""

import sys
from typing import Any

import click
import msgspec

from orrery_engine.accounts import choosing, listing, managing, store
from orrery_engine.accounts.store import Sharing
from orrery_engine.cli import completion
from orrery_engine.cli.options import json_option
from orrery_engine.cli.shell import aligned, report
from orrery_engine.cli.talking import ask, confirm_options
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError

_SHARING = click.Choice(["shared", "isolated"])
_HOSTS: dict[str, Any] = {"multiple": True, "metavar": "HOST", "shell_complete": completion.hosts}
_name_argument = click.argument("name", shell_complete=completion.sandboxes)


@click.group()
def sandbox() -> None:
    """Settings and variables of their own, with conversations and memory shared or isolated. It confines nothing."""


@sandbox.command()
@click.argument("name")
@click.option("--tool", "tools", help="A host that gets a config folder in it. Default: all.", **_HOSTS)
@click.option("--sessions", type=_SHARING, help="Default: shared. It cannot be changed later.")
@click.option("--memory", type=_SHARING, help="Default: shared. It cannot be changed later.")
@click.option("--clone", metavar="SANDBOX", shell_complete=completion.sandboxes, help="Start as a copy of this one.")
@json_option
def create(
    name: str,
    tools: tuple[str, ...],
    sessions: Sharing | None,
    memory: Sharing | None,
    clone: str | None,
    as_json: bool,
) -> None:
    """Make a sandbox. A clone takes tools, variables and settings, but no conversations or memory."""
    context = Context.of_process()
    row = listing.sandbox_row(context, managing.create_sandbox(context, name, tools or None, sessions, memory, clone))
    report(row, as_json, f"Created {name}. Enter it with: {row.command()}")


@sandbox.command("list")
@json_option
def list_sandboxes(as_json: bool) -> None:
    """List the sandboxes. A * marks the one that this shell is in."""
    rows = listing.sandboxes(Context.of_process())
    cells = [("*" if row.current else " ", row.name, row.summary(), ", ".join(row.tools)) for row in rows]
    report(rows, as_json, *aligned(cells) or ["No sandbox yet. Make one with `orrery sandbox create NAME`."])


@sandbox.command()
@click.argument("name", required=False, shell_complete=completion.sandboxes)
@click.option("--show-values", is_flag=True, help="Also print the variables' values, which may be secrets.")
@json_option
def info(name: str | None, show_values: bool, as_json: bool) -> None:
    """Describe a sandbox, by default the one that this shell is in."""
    context = Context.of_process()
    if (name := name or choosing.current(context).sandbox) == store.ORIGIN:
        raise OrreryError("origin is not a sandbox.", "Name one from `orrery sandbox list`.")
    found = store.read(context).sandbox(name)
    row, values = listing.sandbox_row(context, found), found.env if show_values else {}
    lines = aligned([("sandbox", name), *row.facts(context), *values.items()])
    report(msgspec.to_builtins(row) | ({"values": values} if show_values else {}), as_json, *lines)


@sandbox.command()
@json_option
def current(as_json: bool) -> None:
    """Print the sandbox that this shell is in, or origin."""
    now = choosing.current(Context.of_process())
    report(now, as_json, now.sandbox)


@sandbox.command()
@_name_argument
@click.argument("new_name")
@json_option
def rename(name: str, new_name: str, as_json: bool) -> None:
    """Rename a sandbox. Its folders stay where they are."""
    context = Context.of_process()
    managing.rename_sandbox(context, name, new_name)
    _report_change(context, new_name, as_json, f"Renamed {name} to {new_name}.")


@sandbox.command()
@_name_argument
@confirm_options
def delete(name: str, yes: bool, as_json: bool) -> None:
    """Delete a sandbox, with whatever it keeps isolated. What is shared stays."""
    context = Context.of_process()
    question = managing.deletion_question(context, name)
    if not yes:
        ask(question)
    managing.delete_sandbox(context, name)
    report({"deleted": name}, as_json, f"Deleted {name}.")


@sandbox.command()
@_name_argument
@click.option("--add", help="Give this host a config folder in the sandbox.", **_HOSTS)
@click.option("--remove", help="Let this host use its usual folder again.", **_HOSTS)
@json_option
def tools(name: str, add: tuple[str, ...], remove: tuple[str, ...], as_json: bool) -> None:
    """Add or remove hosts. Removing one deletes nothing."""
    if not (add or remove):
        raise click.UsageError("Give --add HOST or --remove HOST.")
    context = Context.of_process()
    managing.change_tools(context, name, add, remove)
    _report_change(context, name, as_json, f"Changed the tools of {name}.")


@sandbox.command("set-env", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@_name_argument
@click.argument("variable")
@click.argument("value", required=False)
@json_option
def set_env(name: str, variable: str, value: str | None, as_json: bool) -> None:
    """Set a variable. Leave VALUE out to type it unseen or pipe it in, which keeps it out of your history."""
    context = Context.of_process()
    managing.change_variables(context, name, {variable: _secret() if value is None else value})
    _report_change(context, name, as_json, f"Set {variable} in {name}.")


@sandbox.command("unset-env")
@_name_argument
@click.argument("variable")
@json_option
def unset_env(name: str, variable: str, as_json: bool) -> None:
    """Stop setting a variable."""
    context = Context.of_process()
    managing.change_variables(context, name, {variable: None})
    _report_change(context, name, as_json, f"{name} no longer sets {variable}.")


def _secret() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Value", hide_input=True, err=True))
    if not (piped := sys.stdin.buffer.read().decode(errors="surrogateescape").removesuffix("\n")):
        raise click.UsageError("Give NAME VARIABLE VALUE, or pipe the value in.")
    return piped


def _report_change(context: Context, name: str, as_json: bool, message: str) -> None:
    row = listing.sandbox_row(context, store.read(context).sandbox(name))
    report(row, as_json, message, *[f"To apply it to this shell: {row.command()}"] * row.current)
