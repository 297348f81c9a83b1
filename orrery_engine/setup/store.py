"""Profiles, installs and connections in the ledger."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import read_ledger, restored, stored
from orrery_engine.core.pins import Scope
from orrery_engine.setup.profile import Asker, Profile

Record = TypeVar("Record")


class Install(Struct, frozen=True, rename="camel"):
    profile: Profile  # As installed. One that was saved since may differ.
    files: dict[str, str]  # Path: the digest of what was written.
    installed_at: datetime
    asker: Asker


class Undo(Struct, frozen=True):
    """Puts a settings file back byte for byte, if it is still as Orrery left it."""

    digest: str
    start: int
    length: int
    original: str | None  # None if Orrery made the file.


class Connection(Struct, frozen=True):
    client: str | None  # None for a plugin.
    place: str  # The settings file, or the plugin's folder.
    workspace: str
    files: dict[str, str]
    undo: Undo | None = None
    guard: Undo | None = None  # For the file that lists hooks. None if there is no guard.


class Wanted(Struct, frozen=True):
    """Which profiles a caller means: those for this workspace, and the user's."""

    workspace: Path
    client: str | None = None
    scope: Scope | None = None

    def fits(self, client: str, place: str) -> bool:
        scope = Scope.PROJECT if place else Scope.USER
        return place in ("", str(self.workspace)) and self.client in (None, client) and self.scope in (None, scope)


def profile_keys(context: Context, wanted: Wanted) -> list[tuple[str, str]]:
    """The project's before the user's, and the latest saved first."""
    rows = read_ledger(context, "SELECT client, place FROM profiles ORDER BY place = '', rowid DESC")
    return [key for key in rows if wanted.fits(*key)]


def profiles(context: Context, wanted: Wanted) -> list[Profile]:
    rows = read_ledger(context, "SELECT client, place, profile FROM profiles ORDER BY place = '', rowid DESC")
    return _decoded((text for client, place, text in rows if wanted.fits(client, place)), Profile)


def profile_for(context: Context, wanted: Wanted) -> Profile:
    if found := profiles(context, wanted):
        return found[0]
    raise OrreryError(
        f"No pins are saved for {wanted.client or 'any host'} in {wanted.workspace}.",
        "Set Orrery up first: press i in orrery-tui, run `orrery install`, or ask a connected chat."
        + " If the project has moved, run `orrery adopt`." * bool(orphans(context)),
    )


def installs(context: Context, wanted: Wanted | None = None) -> list[Install]:
    rows = read_ledger(context, "SELECT client, place, install FROM installs ORDER BY place = '', rowid DESC")
    return _decoded((text for client, place, text in rows if wanted is None or wanted.fits(client, place)), Install)


def orphans(context: Context) -> list[Install]:
    """Installs whose project is no longer where it was."""
    return [each for each in installs(context) if each.profile.workspace and not Path(each.profile.workspace).is_dir()]


def install_of(context: Context, profile: Profile) -> Install | None:
    rows = read_ledger(context, "SELECT install FROM installs WHERE (client, place) = (?, ?)", *profile.key)
    return next(iter(_decoded((text for (text,) in rows), Install)), None)


def connections(context: Context) -> list[Connection]:
    return _decoded((text for (text,) in read_ledger(context, "SELECT connection FROM connections")), Connection)


def put_profile(ledger: sqlite3.Connection, profile: Profile) -> None:
    ledger.execute("INSERT OR REPLACE INTO profiles VALUES (?, ?, ?)", (*profile.key, stored(profile)))


def put_install(ledger: sqlite3.Connection, install: Install) -> None:
    ledger.execute("INSERT OR REPLACE INTO installs VALUES (?, ?, ?)", (*install.profile.key, stored(install)))


def put_connection(ledger: sqlite3.Connection, connection: Connection) -> None:
    ledger.execute("INSERT OR REPLACE INTO connections VALUES (?, ?)", (connection.place, stored(connection)))


def drop_approvals(ledger: sqlite3.Connection, workspace: str) -> None:
    ledger.execute("DELETE FROM approvals WHERE workspace = ?", (workspace,))


def drop_profile(ledger: sqlite3.Connection, key: tuple[str, str]) -> None:
    ledger.execute("DELETE FROM profiles WHERE (client, place) = (?, ?)", key)


def drop_install(ledger: sqlite3.Connection, key: tuple[str, str]) -> None:
    ledger.execute("DELETE FROM installs WHERE (client, place) = (?, ?)", key)


def drop_connection(ledger: sqlite3.Connection, place: str) -> None:
    ledger.execute("DELETE FROM connections WHERE place = ?", (place,))


def _decoded(texts: Iterable[str], kind: type[Record]) -> list[Record]:
    return [restored(text, kind) for text in texts]
