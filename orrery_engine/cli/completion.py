"""What a shell offers after the tab key."""

import sys

import click
from click.shell_completion import ShellComplete

from orrery_engine.accounts import store
from orrery_engine.cli.group import orrery
from orrery_engine.core.context import Context
from orrery_engine.hosts.accounts import HOUSINGS


def accounts(_: object, __: object, typed: str) -> list[str]:
    return _fitting(typed, store.ORIGIN, *(each.name for each in store.read(Context.of_process()).accounts))


def sandboxes(_: object, __: object, typed: str) -> list[str]:
    return _fitting(typed, *(each.name for each in store.read(Context.of_process()).sandboxes))


def hosts(_: object, __: object, typed: str) -> list[str]:
    return _fitting(typed, *HOUSINGS)


_AFTER = {"-a": accounts, "--account": accounts, "-e": sandboxes, "--sandbox": sandboxes}  # In every command.


def complete(words: list[str], typed: str) -> None:
    """Exits 1 where a file's name would fit better."""
    if words and words[-1] in _AFTER:
        found = _AFTER[words[-1]](None, None, typed)
    else:
        items = ShellComplete(orrery, {}, "orrery", "").get_completions(words, typed)
        found = [item.value for item in items if item.type == "plain"]
    click.echo("".join(f"{word}\n" for word in found), nl=False)
    sys.exit(not found)


def _fitting(typed: str, *names: str) -> list[str]:
    return sorted({name for name in names if name.startswith(typed)})
