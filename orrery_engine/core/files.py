"""Orrery's own small files."""

import os
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from orrery_engine.core.errors import OrreryError

VERSION = 1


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


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all, durably, and readable by its owner alone."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", suffix=".tmp", delete=False) as draft:
        try:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        except OSError:
            os.unlink(draft.name)
            raise
