"""Versioned records in files of their own, and the lock around changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.files import replace_file

VERSION = 1
PATIENCE_SECONDS = 60


class Versioned(Struct, kw_only=True):
    version: int = VERSION


Record = TypeVar("Record", bound=Versioned)


def load(path: Path, kind: type[Record]) -> Record:
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=Versioned).version > VERSION:
            raise OrreryError(f"{path} was written by a newer Orrery.", "Upgrade this one.")
        return msgspec.json.decode(content, type=kind)
    except FileNotFoundError:
        return kind()
    except (msgspec.DecodeError, UnicodeError) as error:
        raise OrreryError(f"{path} is damaged: {error}.", "Mend it, or restore it from a backup.") from None


def save(path: Path, record: Versioned) -> None:
    replace_file(path, msgspec.json.format(msgspec.json.encode(record)))


@contextmanager
def exclusive(context: Context) -> Iterator[None]:
    """Around every change, so that no entry lands in a folder that is being moved."""
    from filelock import FileLock, Timeout

    lock = FileLock(context.private_folder("memory") / "lock", mode=0o600)
    try:
        held = lock.acquire(timeout=PATIENCE_SECONDS, poll_interval=0.005)
    except Timeout:
        raise OrreryError("Another Orrery is changing the memory.", "Try again when it has finished.") from None
    with held:
        yield
