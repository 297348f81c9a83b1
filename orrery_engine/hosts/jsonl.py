"""Streams a JSON Lines log through a reader, in bounded memory, from where the last reading stopped."""

import codecs
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import BufferedIOBase
from typing import Any

import msgspec
from msgspec import Struct

from orrery_engine.hosts.log_file import COMPRESSED, CompressionError, open_log
from orrery_engine.hosts.reader import LogReader

CHUNK_BYTES = 256 * 1024
LONGEST_ROW_BYTES = 256 * 1024 * 1024
SEAL_BYTES = 4096
_TIMESTAMP = re.compile(rb'"(?:timestamp|startTime)": ?"(\d{4}-\d\d-\d\dT[\d:.]+Z)"')

# Once glibc has freed a block this large, it stops handing memory back to the kernel after every chunk.
bytes(16 * 1024 * 1024)


class Bookmark(Struct):
    offset: int = 0
    rows: int = 0
    seal: int = 0  # A checksum of the log's first bytes and of those before the offset.
    torn: bool = False
    problem: str | None = None


def can_resume(path: str, bookmark: Bookmark) -> bool:
    """Whether the log has only grown since the bookmark was set."""
    if path.endswith(COMPRESSED):
        return False
    with open(path, "rb") as log:
        return _seal(log, bookmark.offset) == bookmark.seal


def read_log(path: str, reader: LogReader[Any], bookmark: Bookmark, *, workers_only: bool = False) -> None:
    """Advance the reader and the bookmark to the end of the log. Raises OSError if it cannot be read."""
    try:
        with open_log(path) as log:
            log.seek(bookmark.offset)
            _read(log, reader, bookmark, workers_only)
            bookmark.seal = 0 if path.endswith(COMPRESSED) else _seal(log, bookmark.offset)
    except CompressionError as error:
        _damage(reader, bookmark, str(error))


def first_timestamp(path: str) -> datetime | None:
    with suppress(OSError, ValueError), open_log(path) as log:
        for chunk in _chunks(log):
            if found := _TIMESTAMP.search(chunk):
                return datetime.fromisoformat(found[1].decode())
    return None


def first_row(path: str, holding: bytes = b"") -> bytes:
    """The first row with these bytes in it, or nothing."""
    with suppress(OSError), open_log(path) as log:
        return next((row for row in iter(lambda: log.readline(LONGEST_ROW_BYTES), b"") if holding in row), b"")
    return b""


def mentions(path: str, text: str, beside: str = "") -> bool:
    """Whether one row holds both."""
    with suppress(OSError), open_log(path) as log:
        needle, other = text.encode(), beside.encode()
        rows = (row for chunk in _chunks(log) if needle in chunk for row in chunk.split(b"\n"))
        return any(needle in row and other in row for row in rows)
    return False


def _seal(log: BufferedIOBase, offset: int) -> int:
    length = min(offset, SEAL_BYTES)
    return zlib.crc32(os.pread(log.fileno(), length, 0) + os.pread(log.fileno(), length, offset - length))


def _chunks(log: BufferedIOBase) -> Iterator[bytes]:
    """Whole rows. The first comes alone, as it often shows that the rest is not needed."""
    chunk = log.readline(LONGEST_ROW_BYTES)
    while chunk:
        yield chunk
        if not chunk.endswith(b"\n"):
            return  # Whatever arrives now is the rest of that row, not a new one.
        chunk = log.read(CHUNK_BYTES)
        if not chunk.endswith(b"\n"):
            chunk += log.readline(LONGEST_ROW_BYTES)


def _read(log: BufferedIOBase, reader: LogReader[Any], bookmark: Bookmark, workers_only: bool) -> None:
    bookmark.torn = False
    if workers_only and reader.is_only_a_chat():
        return
    for chunk in _chunks(log):
        if len(chunk) >= LONGEST_ROW_BYTES:
            _damage(reader, bookmark, f"a row is longer than {LONGEST_ROW_BYTES >> 20} MiB")
            return
        try:
            rows = reader.decoder.decode_lines(chunk)
        except (ValueError, RecursionError):
            _read_row_by_row(chunk, reader, bookmark)
        else:
            if rows:
                reader.take(rows)
            bookmark.rows += len(rows)
            bookmark.offset += len(chunk)
        if workers_only and reader.is_only_a_chat():
            return


def _read_row_by_row(chunk: bytes, reader: LogReader[Any], bookmark: Bookmark) -> None:
    *whole, last = chunk.split(b"\n")
    for line in whole:
        if line.strip():
            bookmark.rows += 1
            if not _take_row(line, reader, bookmark):
                _damage(reader, bookmark, f"row {bookmark.rows} is damaged")
    bookmark.torn = bool(last.strip()) and not _take_row(last, reader, bookmark)
    if bookmark.torn and not last.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):  # No row begins so.
        _damage(reader, bookmark, f"row {bookmark.rows + 1} is damaged")
    bookmark.offset += len(chunk) - (len(last) if bookmark.torn else 0)


def _take_row(line: bytes, reader: LogReader[Any], bookmark: Bookmark) -> bool:
    """False if the line is not a JSON object."""
    try:
        row = reader.decoder.decode(line)
    except (ValueError, RecursionError):
        # Hosts written in JavaScript cut text inside a surrogate pair, which msgspec refuses.
        try:
            fields = json.loads(line.decode("utf-8-sig", "replace"))
            if not isinstance(fields, dict):
                return False
            row = reader.decoder.decode(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
        except msgspec.ValidationError as error:
            if reader.matters(fields):
                _damage(reader, bookmark, f"row {bookmark.rows} is not understood ({error})")
            return True
        except (ValueError, RecursionError):
            return False
    reader.take([row])
    return True


def _damage(reader: LogReader[Any], bookmark: Bookmark, what: str) -> None:
    bookmark.problem = bookmark.problem or what
    reader.damaged(what)
