"""Changes several files and the ledger all or not at all, whenever the process is killed.

The old contents and a journal reach the disk first. The ledger's commit then decides: a journal whose id is not
in the ledger is rolled back.
"""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.database import PATIENCE_SECONDS, transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import journal_path, open_ledger, read_ledger
from orrery_engine.setup.ownership import content_of, digest
from orrery_engine.setup.plan import Change


class _Entry(Struct):
    path: str
    backup: str | None  # None if there was no file.
    mode: int
    new_digest: str | None


class _Journal(Struct):
    id: str
    entries: list[_Entry]
    new_folders: list[str]


@contextmanager
def exclusive(context: Context, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
    """The kernel holds the lock, so a killed process cannot keep it. A thread may take it again."""
    from filelock import FileLock, Timeout

    lock = FileLock(context.private_folder() / "setup.lock", mode=0o600, is_singleton=True)
    try:
        lock.acquire(timeout=patience, poll_interval=0.01)
    except Timeout:
        raise BusyError("Another Orrery is changing the setup.", "Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()


class BusyError(OrreryError):
    pass


def is_pending(context: Context) -> bool:
    """Whether an operation was interrupted. One that is under way holds the lock."""
    if journal_path(context).exists():
        with suppress(BusyError), exclusive(context, patience=0):
            return journal_path(context).exists()
    return False


def commit(context: Context, changes: list[Change], record: Callable[[sqlite3.Connection], None]) -> list[str]:
    """Under the lock, and after `recover`. Gives the backups."""
    changes = [change for change in changes if change.before != change.after]
    journal = _begin(context, changes)
    try:
        for change, entry in zip(changes, journal.entries, strict=True):
            _put(change.path, change.after, entry.mode, journal.id)
        with open_ledger(context) as ledger, transaction(ledger):
            record(ledger)
            ledger.execute("DELETE FROM committed_changes")
            ledger.execute("INSERT INTO committed_changes VALUES (?)", (journal.id,))
    except BaseException:
        with suppress(OSError, OrreryError):  # The journal stays, for the next operation to try again.
            recover(context)
        raise
    _put(journal_path(context), None, 0, journal.id)
    return [entry.backup for entry in journal.entries if entry.backup]


def recover(context: Context) -> None:
    """Under the lock. A file that someone has changed since the interruption is left as they made it."""
    path = journal_path(context)
    if not path.exists():
        return
    try:
        journal = msgspec.json.decode(path.read_bytes(), type=_Journal)
    except msgspec.DecodeError:
        next_step = f"Compare the files with those in {context.state / 'backups'}, then delete the journal."
        raise OrreryError(f"The journal {path} is damaged.", next_step) from None
    if not read_ledger(context, "SELECT 1 FROM committed_changes WHERE id = ?", journal.id):
        for entry in journal.entries:
            _roll_back(entry, journal.id)
        for folder in reversed(journal.new_folders):
            with suppress(OSError):
                os.rmdir(folder)
    _put(path, None, 0, journal.id)


def _roll_back(entry: _Entry, journal_id: str) -> None:
    target = Path(entry.path)
    if target.resolve() != target or not target.parent.is_dir():  # The project has moved, or a link has appeared.
        return
    _scratch(target, journal_id).unlink(missing_ok=True)
    content = content_of(target)
    if (None if content is None else digest(content)) == entry.new_digest:
        _put(target, Path(entry.backup).read_bytes() if entry.backup else None, entry.mode, journal_id)


def _begin(context: Context, changes: list[Change]) -> _Journal:
    journal = _Journal(f"{context.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}", [], [])
    for number, change in enumerate(changes):
        backup, mode = None, change.mode
        if change.before is not None:
            backup = context.state / "backups" / journal.id / f"{number}-{change.path.name}"
            mode = change.path.stat().st_mode & 0o777
            _put(backup, change.before, 0o600, journal.id, folder_mode=0o700)
        new_digest = None if change.after is None else digest(change.after)
        journal.entries.append(_Entry(str(change.path), str(backup) if backup else None, mode, new_digest))
        journal.new_folders += [str(folder) for folder in reversed(change.path.parents) if not folder.exists()]
    _put(journal_path(context), msgspec.json.encode(journal), 0o600, "new")
    return journal


def _put(path: Path, content: bytes | None, mode: int, journal_id: str, folder_mode: int = 0o777) -> None:
    """Atomically and durably."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(folder_mode)
            _sync(folder.parent)
    if content is None:
        path.unlink(missing_ok=True)
    else:
        scratch = _scratch(path, journal_id)
        scratch.unlink(missing_ok=True)
        with open(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if path.exists():  # It keeps its permissions, whatever the umask.
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, path)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _scratch(path: Path, journal_id: str) -> Path:
    return path.with_name(f".{path.name}.{journal_id}.tmp")
