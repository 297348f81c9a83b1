"""Notifications: a lane that went wrong, and a run that ended or waits."""

from typing import TYPE_CHECKING, Any

from textual.app import App

from orrery_engine.core.text import printable
from orrery_engine.evidence import wording
from orrery_engine.evidence.lanes import Lane

if TYPE_CHECKING:
    from orrery_tui.run_glance import Runs

MOST_NOTIFICATIONS = 3


def tell_of_lanes(app: App[Any], lanes: list[Lane]) -> None:
    for lane in lanes[:MOST_NOTIFICATIONS]:
        title = f"{wording.STATUS_MARKS[lane.status]} · {wording.who(lane.role)} · {printable(lane.title or '')}"
        app.notify(printable(lane.reason or ""), title=title, severity="error", timeout=8, markup=False)
    if len(lanes) > MOST_NOTIFICATIONS:
        app.notify(f"{len(lanes) - MOST_NOTIFICATIONS:,} more lanes went wrong.", severity="error")


def tell_of_runs(app: App[Any], before: "Runs", after: "Runs") -> bool:
    """Whether there was anything to tell."""
    were_open = {row.run.id for row in before.rows if row.run.is_open}
    stopped = [row.run for row in after.rows if row.run.id in were_open and row.run.state == "stopped"]
    for run in stopped[:MOST_NOTIFICATIONS]:
        title = f"✗ stopped · {printable(run.spec.title)}"
        app.notify(printable(run.setback or ""), title=title, severity="error", timeout=8, markup=False)
    if asks := after.questions > before.questions:
        app.notify("Press W to answer.", title="! Something waits for you", severity="warning", timeout=8)
    return bool(stopped or asks)
