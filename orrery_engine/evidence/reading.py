"""Reads one log with its host's reader, and turns every failure into a finding."""

import os
import stat
from typing import Any

from orrery_engine.hosts.jsonl import Bookmark, read_log
from orrery_engine.hosts.reader import Facts, LogReader


def read_facts(path: str, reader: LogReader[Any], bookmark: Bookmark, *, workers_only: bool = False) -> Facts | None:
    """None if the log has vanished."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a pipe would wait for ever.
            raise OSError("it is not a regular file")
        read_log(path, reader, bookmark, workers_only=workers_only)
    except FileNotFoundError:
        return None
    except Exception as error:  # noqa: BLE001 - one bad file must never hide the others
        bookmark.problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
        bookmark.seal = -1  # The reader stopped at an unknown row, so the next reading starts over.
        reader.damaged(bookmark.problem)
    return reader.facts(path, bookmark.torn)
