"""Telling and asking at a terminal."""

import signal
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from orrery_engine.cli.options import Command, json_option
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable

_DIFF_COLOURS = {"+": "green", "-": "red"}


def confirm_options(command: Command) -> Command:
    return click.option("--yes", "-y", is_flag=True, help="Do not ask. Without a terminal, only this applies it.")(
        json_option(command)
    )


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def say(text: str, *, err: bool = False, **style: Any) -> None:
    click.secho(printable(text), err=err, **style)


def say_labelled(rows: Iterable[tuple[str, str]], label_width: int = 10, *, err: bool = False) -> None:
    """A terminal gets lines that break between words. A pipe gets whole ones, so that grep finds them."""
    from shutil import get_terminal_size
    from textwrap import wrap

    is_terminal, previous = (sys.stderr if err else sys.stdout).isatty(), None
    room = max(20, get_terminal_size().columns - label_width)
    for label, text in rows:
        for line in wrap(text, room, break_on_hyphens=False, break_long_words=False) if is_terminal else [text]:
            say(f"{label * (label != previous):{label_width}}{line}", err=err)
            previous = label


def print_diff(lines: list[str], *, err: bool = False) -> None:
    for line in lines:
        say(f"    {line}", err=err, fg=_DIFF_COLOURS.get(line[:1]))


class Follower:
    """Prints what is new in a run's or an errand's log."""

    def __init__(self, context: Context, owner: str, shown: int = 0) -> None:
        self._context, self._owner, self._shown = context, owner, shown

    def show_news(self) -> None:
        from orrery_engine.jobs.records import log_lines

        for line in log_lines(self._context, self._owner)[self._shown :]:
            self._shown += 1
            say(line, err=True)


def unwind_when_told_to_end() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def confirm_unless(question: str, is_answered: Callable[[], bool]) -> bool:
    """Yes too, as soon as it has been answered elsewhere."""
    from select import select

    answer = None
    while answer not in ("y", "yes", "n", "no", ""):
        click.echo(f"{printable(question)} [y/N]: ", nl=False, err=True)
        while not select([sys.stdin], [], [], 0.3)[0]:
            if is_answered():
                click.echo("settled elsewhere", err=True)
                return True
        answer = sys.stdin.readline().strip().lower()
    return answer in ("y", "yes")


def ask(question: str) -> None:
    """Raises unless a person says yes."""
    if not at_a_terminal():
        raise OrreryError("Nothing was changed: there is no terminal to ask at.", "Add --yes to go ahead.")
    if not click.confirm(printable(question), err=True):
        raise OrreryError("Nothing was changed.", "")
