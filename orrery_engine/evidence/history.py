"""The pins that Orrery has installed, with their dates, so that an old worker is judged by the pin of its time."""

import sqlite3
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.ledger import read_ledger
from orrery_engine.core.pins import Pin


class PastPin(Struct, frozen=True):
    path: str
    role: str
    model: str
    effort: str | None
    since: float
    until: float | None
    intact_to_the_end: bool  # The file still held this pin when Orrery replaced or removed it.

    def covers(self, moment: float) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


def pin_history(context: Context) -> list[PastPin]:
    rows = read_ledger(context, "SELECT path, role, model, effort, since, until, intact_to_the_end FROM pin_history")
    return [PastPin(*row) for row in rows]


def record_pins(
    ledger: sqlite3.Connection, pins: dict[Path, Pin | None], intact: Collection[Path], now: datetime
) -> None:
    """From now on these files hold these pins, or none. `intact` are those that were still as last recorded."""
    for path, pin in pins.items():
        standing = "path = ? AND until IS NULL"
        held = ledger.execute(f"SELECT role, model, effort FROM pin_history WHERE {standing}", (str(path),)).fetchone()
        if pin and path in intact and held == (pin.role, pin.model, pin.effort):
            continue
        closing = (now.timestamp(), path in intact, str(path))
        ledger.execute(f"UPDATE pin_history SET until = ?, intact_to_the_end = ? WHERE {standing}", closing)
        if pin:
            row = (str(path), pin.role, pin.model, pin.effort, now.timestamp())
            ledger.execute("INSERT INTO pin_history (path, role, model, effort, since) VALUES (?, ?, ?, ?, ?)", row)
