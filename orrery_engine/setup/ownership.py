"""Tells Orrery's files from other people's, and finds where one may safely be written."""

import hashlib
import os
import re
import stat
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.adapter import Place

MARKER = "orrery-managed:v1"
LARGEST_FILE = 64 * 1024 * 1024
_SEAL = re.compile(rf"^.*{MARKER} sha256=([0-9a-f]{{64}}).*\n?", re.MULTILINE)


class State(StrEnum):
    ABSENT = "absent"
    INTACT = "intact"  # Some Orrery wrote it, here or on a teammate's machine, and nobody has changed it.
    EDITED = "edited"
    FOREIGN = "foreign"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def sealed(text: str, comment: Callable[[str], str]) -> bytes:
    """The seal is in the file, so that it holds wherever git takes the file."""
    return f"{text}{comment(f'{MARKER} sha256={_essence(text)} Change it with `orrery install`.')}\n".encode()


def state_of(content: bytes | None, recorded_digest: str | None = None) -> State:
    if content is None:
        return State.ABSENT
    if digest(content) == recorded_digest:
        return State.INTACT
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if (seal := _SEAL.search(text)) and seal[1] == _essence(text[: seal.start()] + text[seal.end() :]):
        return State.INTACT
    return State.EDITED if MARKER in text or recorded_digest else State.FOREIGN


def _essence(text: str) -> str:
    """git and editors change line ends and the last blank lines by themselves. That is no edit."""
    return digest(text.rstrip().encode())


def real_path(place: Place) -> Path:
    """The root may be a link. Below it none may, since a repository could aim one anywhere."""
    path = place.root.resolve()
    for step in place.relative.split("/"):
        path /= step
        if path.is_symlink():
            cause = f"{path} is a symbolic link to {os.readlink(path)}, and Orrery does not write through one."
            raise OrreryError(cause, "Replace the link with a real folder or file, or choose the other scope.")
    return path


def content_of(path: Path) -> bytes | None:
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        raise OrreryError(f"A file stands where a folder of {path} must be.", "Move it away.") from None
    if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
        raise OrreryError(f"{path} is not a regular file of at most {LARGEST_FILE >> 20} MiB.", "Move it away.")
    return path.read_bytes()
