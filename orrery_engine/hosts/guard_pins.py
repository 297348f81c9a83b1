"""The installed pins that a host may have loaded for a worker. Like the guard, it needs only the standard library."""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime

from orrery_engine.hosts.guard import RoleFolder

_PATIENCE_SECONDS = 2
_HEAD_BYTES = 256 * 1024
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')
_MARKER = b"orrery-managed:"
_HISTORY = "SELECT path, model, effort, since, until FROM pin_history WHERE role = ? ORDER BY since DESC"


def possible_pins(
    ledger: str, role: str, folders: Iterable[RoleFolder], log: str | None
) -> list[tuple[str, str | None]]:
    """Models and efforts, the likeliest first. Empty if the role may hold a pin that was not installed here.

    The host loaded the role when `log` began, or later.
    """
    if not os.path.exists(ledger):
        return []
    with closing(sqlite3.connect(ledger, timeout=_PATIENCE_SECONDS)) as database:
        history = database.execute(_HISTORY, (role,)).fetchall()
    began = _first_moment(log)
    pins: list[tuple[str, str | None]] = []
    for folder, is_preferred in folders:
        real = os.path.realpath(folder)
        held = [
            (path, (model, effort), since, until)
            for path, model, effort, since, until in history
            if os.path.dirname(path) == real and (until is None or began is None or until > began)
        ]
        if began and held and all(since > began for _, _, since, _ in held):
            return []
        pins += [pin for _, pin, _, _ in held]
        standing = [path for path, _, _, until in held if until is None]
        if not standing and _holds_another_orrerys(real, role):
            return []
        if is_preferred and any(map(os.path.exists, standing)):
            break
    return pins


def _holds_another_orrerys(folder: str, role: str) -> bool:
    """A teammate's role file, or that of a project that has moved."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    namesakes = (name for name in names if os.path.splitext(name)[0] == role.replace("_", "-"))
    return any(_MARKER in _head(os.path.join(folder, name)) for name in namesakes)


def _first_moment(log: str | None) -> float | None:
    with suppress(ValueError):
        if log and (found := _TIMESTAMP.search(_head(log))):
            return datetime.fromisoformat(found[1].decode()).timestamp()
    return None


def _head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)
