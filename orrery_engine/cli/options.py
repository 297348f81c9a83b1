"""Options and output that commands share."""

import re
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError

Command = TypeVar("Command", bound=Callable[..., Any])
_AGO = re.compile(r"(\d{1,6}) ?([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
workspace_option = click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project folder. Default: the enclosing git root, else the current folder.",
)


def everywhere_options(command: Command) -> Command:
    every = click.option("--all", "everywhere", is_flag=True, help="Every workspace, not only this one.")
    return every(workspace_option(command))


def place_of(context: Context, everywhere: bool, workspace: Path | None) -> str | None:
    if everywhere and workspace:
        raise click.UsageError("Give either --all or --workspace.")
    return None if everywhere else str(context.workspace(workspace))


def output_option(purpose: str) -> Callable[[Command], Command]:
    def in_a_folder(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        """Checked before any tokens are spent."""
        if path and not path.absolute().parent.is_dir():
            raise click.BadParameter(f"The folder {path.parent} does not exist.")
        return path

    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    force = click.option("--force", is_flag=True, help="Replace that file if it exists.")
    return lambda command: click.option("--output", "-o", type=kind, callback=in_a_folder, help=purpose)(force(command))


def refuse_to_replace(output: Path | None, force: bool) -> None:
    if output and output.exists() and not force:
        raise OrreryError(f"{output} exists.", "Add --force to replace it.")


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
    sys.stdout.buffer.flush()


def parse_moment(text: str | None, now: datetime, option: str) -> datetime | None:
    """A span back from now, or a date and time, which is local unless it names a zone."""
    if text is None:
        return None
    try:
        if ago := _AGO.fullmatch(text.lower()):
            return now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        message = f"{text!r} is not a time. Use a span such as 30m, 2h or 7d, or a date such as 2027-01-31."
        raise click.BadParameter(message, param_hint=option) from None
