"""The durable, versioned store of what people have decided."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.database import allow_readers_beside_a_writer, connect, transaction, version_of
from orrery_engine.core.errors import OrreryError

# One entry for each format version. A released entry never changes.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE accepted_names (
            host TEXT NOT NULL, pinned TEXT NOT NULL, served TEXT NOT NULL, accepted_at TEXT NOT NULL,
            PRIMARY KEY (host, pinned, served))""",
    ),
)


def ledger_path(context: Context) -> Path:
    return context.state / "ledger.sqlite"


@contextmanager
def open_ledger(context: Context) -> Iterator[sqlite3.Connection]:
    path = ledger_path(context)
    try:
        with closing(connect(path)) as ledger:
            version = version_of(ledger)
            if version > len(MIGRATIONS):
                raise OrreryError(f"The ledger {path} was written by a newer Orrery.", "Upgrade Orrery to open it.")
            if version < len(MIGRATIONS):
                _migrate(ledger)
            yield ledger
    except sqlite3.Error as error:
        raise OrreryError(
            f"The ledger {path} cannot be used: {error}.",
            "Check the free space and its permissions. If it is damaged, restore it or move it aside.",
        ) from error


def _migrate(ledger: sqlite3.Connection) -> None:
    allow_readers_beside_a_writer(ledger)
    with transaction(ledger):
        for statements in MIGRATIONS[version_of(ledger) :]:
            for statement in statements:
                ledger.execute(statement)
        ledger.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
