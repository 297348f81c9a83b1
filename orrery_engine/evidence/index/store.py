"""The index's tables, and opening it."""

import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError

from orrery_engine import __version__
from orrery_engine.core.context import Context
from orrery_engine.core.database import allow_readers_beside_a_writer, connect, transaction, version_of
from orrery_engine.hosts import HOSTS

# Raise this when a table, a reader's state or the proof rule changes.
FORMAT = 1

_TABLES = (
    """CREATE TABLE logs (
        path TEXT PRIMARY KEY, host TEXT NOT NULL, stamp TEXT NOT NULL, read_at INTEGER NOT NULL, problem TEXT
    ) WITHOUT ROWID""",
    "CREATE INDEX logs_with_problems ON logs (path) WHERE problem IS NOT NULL",
    "CREATE TABLE readers (path TEXT PRIMARY KEY, state BLOB NOT NULL)",
    """CREATE TABLE facts (
        path TEXT NOT NULL, host TEXT NOT NULL, id TEXT NOT NULL, parent TEXT, observed INTEGER NOT NULL,
        fact BLOB NOT NULL)""",
    "CREATE INDEX facts_by_path ON facts (path)",
    "CREATE INDEX facts_by_id ON facts (id)",
    "CREATE INDEX facts_by_parent ON facts (parent)",
    # Narrow and in order of time, so that paging, searching and summing 100,000 lanes stays quick.
    """CREATE TABLE lanes (
        started REAL NOT NULL, host TEXT NOT NULL, id TEXT NOT NULL, workspace TEXT NOT NULL, role TEXT, body TEXT,
        status TEXT NOT NULL, open_at REAL, seconds REAL NOT NULL, tokens INTEGER NOT NULL, words TEXT NOT NULL,
        wrong_since REAL, PRIMARY KEY (started, host, id)
    ) WITHOUT ROWID""",
    "CREATE UNIQUE INDEX lanes_by_id ON lanes (host, id)",
    "CREATE INDEX lanes_gone_wrong ON lanes (wrong_since) WHERE wrong_since IS NOT NULL",
    "CREATE INDEX lanes_open ON lanes (open_at) WHERE open_at IS NOT NULL",
    """CREATE TABLE proofs (
        host TEXT NOT NULL, id TEXT NOT NULL, roles_from TEXT NOT NULL, reviewed_chat TEXT,
        lane BLOB NOT NULL, proof BLOB NOT NULL, UNIQUE (host, id))""",
    "CREATE INDEX reviews_by_chat ON proofs (reviewed_chat) WHERE reviewed_chat IS NOT NULL",
    "CREATE INDEX proofs_by_workspace ON proofs (host, roles_from)",
    # The role files and accepted names by which a workspace's lanes were judged.
    "CREATE TABLE judged_by (host TEXT, workspace TEXT, stamp TEXT NOT NULL, PRIMARY KEY (host, workspace))",
)


def index_path(context: Context) -> Path:
    """One file for each set of host folders, so that shells with different ones do not undo each other's work."""
    return cache_path(context, "sqlite", [host.origin(context) for host in HOSTS.values()])


def cache_path(context: Context, suffix: str, folders: list[Path]) -> Path:
    key = zlib.crc32(ascii("\0".join(map(str, folders))).encode())
    return context.state / "index" / f"{__version__}-{FORMAT}-{key:08x}.{suffix}"


def open_index(path: Path | None) -> sqlite3.Connection:
    """With no path, an index that lasts only as long as the connection."""
    if path is not None:
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    index = connect(path) if path else sqlite3.connect(":memory:", isolation_level=None)
    try:
        index.execute("PRAGMA synchronous = OFF")  # A cache: if a power cut damages it, it is rebuilt.
        index.execute("PRAGMA cache_size = -32000")
        index.execute("PRAGMA wal_autocheckpoint = 2000")
        if version_of(index) != FORMAT:
            _create(index, path)
    except sqlite3.Error:
        index.close()
        raise
    return index


def is_damage(error: Exception) -> bool:
    """Whether a new index would cure it, as it would not a full disk."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, DecodeError) or code in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
        sqlite3.SQLITE_ERROR,
    )


def discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _create(index: sqlite3.Connection, path: Path | None) -> None:
    index.execute("PRAGMA page_size = 16384")  # A first index then takes a quarter of the writes.
    allow_readers_beside_a_writer(index)
    with transaction(index):
        if version_of(index) != FORMAT:
            for statement in _TABLES:
                index.execute(statement)
            index.execute(f"PRAGMA user_version = {FORMAT}")
    for other in path.parent.iterdir() if path else ():
        if not other.name.startswith(f"{__version__}-{FORMAT}-"):
            with suppress(OSError):
                other.unlink()
