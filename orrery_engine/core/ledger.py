"""The durable, versioned store of what people have decided, and of the runs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.core.database import allow_readers_beside_a_writer, connect, transaction, version_of
from orrery_engine.core.errors import OrreryError

Record = TypeVar("Record")

# One entry for each format version. A released entry never changes.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE accepted_names (
            host TEXT NOT NULL, pinned TEXT NOT NULL, served TEXT NOT NULL, accepted_at TEXT NOT NULL,
            PRIMARY KEY (host, pinned, served))""",
        # `place` is the workspace, or empty at user scope.
        """CREATE TABLE profiles (
            client TEXT NOT NULL, place TEXT NOT NULL, profile TEXT NOT NULL, PRIMARY KEY (client, place))""",
        """CREATE TABLE installs (
            client TEXT NOT NULL, place TEXT NOT NULL, install TEXT NOT NULL, PRIMARY KEY (client, place))""",
        "CREATE TABLE connections (place TEXT PRIMARY KEY, connection TEXT NOT NULL)",
        """CREATE TABLE pin_history (
            path TEXT NOT NULL, role TEXT NOT NULL, model TEXT NOT NULL, effort TEXT,
            since REAL NOT NULL, until REAL, intact_to_the_end INTEGER NOT NULL DEFAULT 0)""",
        "CREATE TABLE surfaces (surface TEXT NOT NULL, approved_at TEXT NOT NULL)",
        "CREATE TABLE committed_changes (id TEXT PRIMARY KEY)",
        # Without `granted_at`, it waits for a person.
        """CREATE TABLE approvals (
            id TEXT PRIMARY KEY, workspace TEXT NOT NULL, right TEXT NOT NULL, granted_at TEXT)""",
        "CREATE TABLE jobs (id TEXT PRIMARY KEY, owner TEXT NOT NULL, state TEXT NOT NULL, job TEXT NOT NULL)",
        "CREATE INDEX jobs_by_owner ON jobs (owner)",
        "CREATE INDEX jobs_running ON jobs (state) WHERE state = 'running'",
        """CREATE TABLE launches (
            id TEXT NOT NULL, host TEXT NOT NULL, owner TEXT NOT NULL, log TEXT, stamp TEXT, launch TEXT NOT NULL,
            PRIMARY KEY (id, host))""",
        "CREATE INDEX launches_by_owner ON launches (owner)",
        "CREATE INDEX launches_by_log ON launches (log, stamp)",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, workspace TEXT NOT NULL, opened REAL NOT NULL, ended REAL, run TEXT NOT NULL)""",
        "CREATE INDEX runs_by_workspace ON runs (workspace, opened, ended)",
        "CREATE INDEX runs_by_time ON runs (opened)",
        "CREATE INDEX runs_open ON runs (workspace) WHERE ended IS NULL",
        """CREATE TABLE errands (
            id TEXT PRIMARY KEY, workspace TEXT NOT NULL, name TEXT, errand TEXT NOT NULL, UNIQUE (workspace, name))""",
        "CREATE TABLE run_workers (host TEXT NOT NULL, id TEXT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (host, id))",
        # `base` and `entry` are git's mode and blob id, or empty for no file. A person's waiver has no `run`.
        """CREATE TABLE coverage (
            repository TEXT NOT NULL, path TEXT NOT NULL, base TEXT NOT NULL, entry TEXT NOT NULL,
            run TEXT, waiver TEXT, at TEXT NOT NULL)""",
        "CREATE INDEX coverage_by_file ON coverage (repository, path, entry)",
    ),
)


class LedgerError(OrreryError):
    pass


class NewerLedgerError(LedgerError):
    pass


def ledger_path(context: Context) -> Path:
    return context.state / "ledger.sqlite"


def journal_path(context: Context) -> Path:
    """Exists while files are being changed, and after that was interrupted."""
    return context.state / "journal.json"


@contextmanager
def open_ledger(context: Context) -> Iterator[sqlite3.Connection]:
    path = ledger_path(context)
    try:
        with closing(connect(path)) as ledger:
            version = version_of(ledger)
            if version > len(MIGRATIONS):
                raise NewerLedgerError(
                    f"The ledger {path} was written by a newer Orrery.", "Upgrade Orrery to open it."
                )
            if version < len(MIGRATIONS):
                _migrate(ledger)
            yield ledger
    except sqlite3.Error as error:
        raise LedgerError(
            f"The ledger {path} cannot be used: {error}.",
            "Check the free space and its permissions. If it is damaged, restore it or move it aside.",
        ) from error


def read_ledger(context: Context, query: str, *values: object) -> list[Any]:
    """The rows. Asking does not create a ledger."""
    if not ledger_path(context).exists():
        return []
    with open_ledger(context) as ledger:
        return ledger.execute(query, values).fetchall()


def stored(record: object) -> str:
    return msgspec.json.encode(record).decode()


def restored(text: str, kind: type[Record]) -> Record:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, TypeError) as error:
        cause = f"A saved {kind.__name__.lower()} is damaged: {error}."
        raise LedgerError(cause, "Restore ledger.sqlite, or move it aside.") from None


def _migrate(ledger: sqlite3.Connection) -> None:
    allow_readers_beside_a_writer(ledger)
    with transaction(ledger):
        for statements in MIGRATIONS[version_of(ledger) :]:
            for statement in statements:
                ledger.execute(statement)
        ledger.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
