"""Which logs are chats, and of which folder. The answers are kept beside the index, for logs that have not changed."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.core.files import replace_file
from orrery_engine.evidence.index.store import cache_path
from orrery_engine.evidence.survey import Survey
from orrery_engine.hosts.conversation import Conversations, Header
from orrery_engine.hosts.conversations import CONVERSATIONS

_ID = re.compile(r"\w[\w.-]*", re.ASCII)  # It goes on a command line.
_Known = dict[str, tuple[int, Header | None]]  # By log: its stamp, and what it held then.


def chat_logs(context: Context) -> Iterator[tuple[float, str, str, Header]]:
    """When each was last written, its host, its path and its header."""
    for host, kind in CONVERSATIONS.items():
        roots = kind.roots(context)
        file = cache_path(context, "chats", roots)
        known, present = _load(file), _Known()
        for log in Survey.of_roots(kind.host, roots, kind.deepest).logs:
            try:
                status = os.stat(log)
            except OSError:
                continue
            entry, stamp = known.get(log), kind.header_stamp(log, status)
            if entry is None or entry[0] != stamp:
                entry = stamp, _header(kind, log) if stat.S_ISREG(status.st_mode) else None
            present[log] = entry
            if entry[1]:
                yield status.st_mtime, host, log, entry[1]
        if present != known:
            with suppress(OSError, UnicodeError):
                context.private_folder(file.parent.name)
                replace_file(file, msgspec.msgpack.encode(present))


def _header(kind: Conversations, log: str) -> Header | None:
    header = kind.header(log)
    return header if header and _ID.fullmatch(header.id) and "\0" not in header.folder else None


def _load(file: Path) -> _Known:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=_Known)
    except (OSError, ValueError):
        return {}
