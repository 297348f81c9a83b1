"""Runs in the ledger. A run changes only through the gate table."""

import sqlite3
from collections.abc import Callable
from datetime import datetime

from orrery_engine.core.context import Context
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.core.text import as_utf8
from orrery_engine.runs.gates import advance
from orrery_engine.runs.records import AnyEvent, Proved, Reviewed, Run
from orrery_engine.runs.territory import Territory

SHORTEST_PREFIX = 4


def load(context: Context, run_id: str) -> Run:
    rows = read_ledger(context, "SELECT run FROM runs WHERE id = ?", as_utf8(run_id))
    if not rows:
        raise OrreryError(f"No run has the id {run_id}.", "`orrery runs` lists them.")
    return restored(rows[0][0], Run)


def choose(context: Context, start_of_id: str) -> Run:
    """For a person, who need type only enough to tell it from the others."""
    query = "SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2"
    fitting = read_ledger(context, query, as_utf8(start_of_id)) if len(start_of_id) >= SHORTEST_PREFIX else []
    if len(fitting) > 1:
        raise OrreryError(f"Several runs begin with {start_of_id}.", "Give more of the id.")
    return load(context, fitting[0][0] if fitting else start_of_id)


def latest(context: Context, workspace: str | None, limit: int) -> list[Run]:
    """Newest first. Every open run is among them, however old."""
    here, values = ("workspace = ?1", [workspace]) if workspace else ("?1", [1])
    query = f"""SELECT run FROM runs WHERE id IN (SELECT id FROM runs WHERE {here} ORDER BY opened DESC LIMIT ?2)
                OR id IN (SELECT id FROM runs WHERE ended IS NULL AND {here}) ORDER BY opened DESC"""
    return [restored(text, Run) for (text,) in read_ledger(context, query, *values, limit)]


def open_at_or_after(context: Context, workspace: str, moment: datetime) -> list[Run]:
    query = "SELECT run FROM runs WHERE workspace = ? AND (ended IS NULL OR ended >= ?)"
    return [restored(text, Run) for (text,) in read_ledger(context, query, workspace, moment.timestamp())]


def run_served_by(context: Context, host: str, worker: str) -> str | None:
    rows = read_ledger(context, "SELECT run FROM run_workers WHERE (host, id) = (?, ?)", host, worker)
    return rows[0][0] if rows else None


def refuse_overlap(run: Run, open_runs: list[Run]) -> None:
    for other in open_runs:
        if shared := Territory(run.spec.files).overlap(Territory(other.spec.files)):
            cause = f"The open run {other.id} ({other.spec.title}) also owns {shared}."
            raise OrreryError(cause, f"Finish it, or stop it: `orrery runs {other.id} --stop`, or in a chat stop_run.")


def add(context: Context, run: Run) -> None:
    with open_ledger(context) as ledger, transaction(ledger):
        still_open = ledger.execute("SELECT run FROM runs WHERE workspace = ? AND ended IS NULL", (run.workspace,))
        refuse_overlap(run, [restored(text, Run) for (text,) in still_open])
        row = (run.id, run.workspace, run.opened.timestamp(), stored(run))
        ledger.execute("INSERT INTO runs VALUES (?, ?, ?, NULL, ?)", row)


def apply(
    context: Context, run_id: str, event: AnyEvent, also: Callable[[sqlite3.Connection], None] | None = None
) -> tuple[Run, Run]:
    """The run before and after. It is read again under the lock, since another process may have moved it."""
    with open_ledger(context) as ledger, transaction(ledger):
        before = restored(ledger.execute("SELECT run FROM runs WHERE id = ?", (run_id,)).fetchone()[0], Run)
        after = advance(before, event)
        proofs = event.proofs if isinstance(event, Proved) else [event.proof] if isinstance(event, Reviewed) else []
        for proof in proofs:
            claim = "INSERT INTO run_workers VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET run = run RETURNING run"
            [(served,)] = ledger.execute(claim, (proof.host or "", proof.id, run_id)).fetchall()
            if served != run_id:
                raise OrreryError(f"{proof.id} was used already, by the run {served}.", "Start a fresh one.")
        ended = None if after.is_open else event.at.timestamp()
        ledger.execute(
            "UPDATE runs SET run = ?, ended = coalesce(ended, ?) WHERE id = ?", (stored(after), ended, run_id)
        )
        if also:
            also(ledger)
    return before, after
