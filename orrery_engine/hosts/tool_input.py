"""What a tool call would write, read from its arguments."""

import re

import msgspec
from msgspec import Raw, Struct

from orrery_engine.hosts.shell import shell_writes

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


class _Arguments(Struct, gc=False):
    file_path: str | None = None
    notebook_path: str | None = None
    path: str | None = None
    command: str = ""


_DECODER = msgspec.json.Decoder(_Arguments | str)


def _decode(arguments: Raw) -> _Arguments | str:
    try:
        decoded: _Arguments | str = _DECODER.decode(arguments)
    except ValueError:  # Models get arguments wrong; the host then refuses the call.
        return _Arguments()
    return decoded


def patched_files(patch: str) -> list[str]:
    return _PATCHED_FILE.findall(patch)


def edited_files(arguments: Raw) -> list[str]:
    """Never empty: a write whose target is unknown is still a write."""
    decoded = _decode(arguments)
    if isinstance(decoded, str):
        return patched_files(decoded) or ["a file"]
    return [decoded.file_path or decoded.notebook_path or decoded.path or "a file"]


def files_written_by_command(arguments: Raw, workspace: str | None) -> list[str]:
    decoded = _decode(arguments)
    return shell_writes(decoded if isinstance(decoded, str) else decoded.command, workspace)
