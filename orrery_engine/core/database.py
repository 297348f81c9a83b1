"""SQLite files that several Orrery processes share."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PATIENCE_SECONDS = 30


def connect(path: Path) -> sqlite3.Connection:
    """Open a database that only its owner can read, making it and its folder if need be."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():  # Closing any descriptor of an open database would drop this process's locks on it.
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    return sqlite3.connect(path, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)


def allow_readers_beside_a_writer(database: sqlite3.Connection) -> None:
    # SQLite does not wait for the lock that a change of journal mode needs.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock at once: a reader that upgrades later would fail instead of waiting."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield
