"""Brings a moved project's runs, delegations and coverage to where it is now."""

import os
import sqlite3
from pathlib import Path

from msgspec import structs

from orrery_engine.core.context import Context, is_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import read_ledger
from orrery_engine.core.text import listed
from orrery_engine.runs import store
from orrery_engine.runs.site import run_folder
from orrery_engine.runs.tree.git import Git
from orrery_engine.runs.tree.snapshot import Snapshot
from orrery_engine.setup import mending
from orrery_engine.setup.plan import Operation, Plan
from orrery_engine.setup.store import Wanted, drop_approvals

_TABLES = {"runs": "run", "errands": "errand"}


def former_places(context: Context, workspace: Path) -> list[str]:
    """Where this very folder lay when runs were opened in it. Another clone or worktree has the same commits."""
    rows = read_ledger(context, "SELECT workspace, id, max(opened) FROM runs GROUP BY workspace")
    left = [
        (place, run_id)
        for place, run_id, _ in rows
        if not (is_git_root(Path(place)) and place == os.path.realpath(place))
    ]
    return [place for place, run_id in left if is_git_root(workspace) and _opened_here(context, workspace, run_id)]


def plan_adopt(context: Context, wanted: Wanted) -> Plan:
    """The role files, as setup adopts them, and the history too."""
    places, here = former_places(context, wanted.workspace), str(wanted.workspace)
    if not places:
        return mending.plan_adopt(context, wanted)
    for run in (run for place in places for run in store.latest(context, place, 0)):
        cause = f"{run.id} was open when the project moved, and its worker's log names the old folder."
        raise OrreryError(cause, f"Stop it with `orrery runs {run.id} --stop`, then adopt. The work stays.")
    history = Plan(operation=Operation.ADOPT, summary=f"Adopt {context.abbreviate(here)}", record=lambda _: None)
    roles = mending.plan_adopt(context, wanted) if any(mending.strays(context, wanted)) else history
    repository = Git(context, wanted.workspace).common_folder()

    def record(ledger: sqlite3.Connection) -> None:
        roles.record(ledger)
        for place in places:
            _move(ledger, place, here, repository)

    note = (
        f"The runs, receipts and delegations of {listed(places)} come along. "
        "Approvals are asked again, and earlier lanes stay under --all."
    )
    return structs.replace(roles, warnings=[*roles.warnings, note], basis=(roles.basis, places), record=record)


def _opened_here(context: Context, workspace: Path, run_id: str) -> bool:
    """An inode survives a move. It may also be used again, so the commit must be here too."""
    try:
        opening = Snapshot.load(run_folder(context, run_id) / "opening.json")
    except FileNotFoundError:
        return False
    is_this_folder = opening.inode == workspace.stat().st_ino
    return is_this_folder and bool(Git(context, workspace).line("cat-file", "-t", opening.heads[""]))


def _move(ledger: sqlite3.Connection, old: str, new: str, repository: str) -> None:
    for table, record in _TABLES.items():  # A delegation whose name is taken here stays behind.
        update = f"UPDATE OR IGNORE {table} SET workspace = ?2, {record} = json_set({record}, '$.workspace', ?2)"
        ledger.execute(f"{update} WHERE workspace = ?1", (old, new))
    jobs = "UPDATE jobs SET job = json_set(job, '$.workspace', ?2) WHERE json_extract(job, '$.workspace') = ?1"
    ledger.execute(jobs, (old, new))
    ledger.execute("UPDATE coverage SET repository = ? WHERE repository = ?", (repository, f"{old}/.git"))
    drop_approvals(ledger, old)
