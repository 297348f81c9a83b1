"""What the main screen shows of the setup. Someone who has set nothing up pays nothing for it."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.bodies import Body
from orrery_engine.core.context import Context
from orrery_engine.core.ledger import journal_path, ledger_path
from orrery_engine.core.pins import Pin


class Glance(Struct, frozen=True):
    alert: str | None = None
    notes: tuple[str, ...] = ()
    pins: dict[Body, dict[str, Pin]] = {}  # For a body whose pin is in no role file that Orrery reads.


def setup_stamp(context: Context) -> object:
    """The ledger's file changes when its last connection closes, and until then its log does."""
    pending = 0
    with suppress(OSError):
        log = Path(f"{ledger_path(context)}-wal").stat()
        pending = log.st_size and log.st_mtime_ns
    with suppress(OSError):
        return ledger_path(context).stat().st_mtime_ns, pending, journal_path(context).exists()
    return None


def glance_at_setup(context: Context, workspace: Path) -> Glance:
    from orrery_engine.setup.profile import LANES
    from orrery_engine.setup.status import Readiness, setup_status
    from orrery_engine.setup.store import Wanted

    status = setup_status(context, Wanted(workspace))
    alerts = {
        Readiness.TOOLS_CHANGED: "tools changed (d)",
        Readiness.CORRUPT: "ledger damaged (o)",
        Readiness.SCHEMA_OLD: "ledger too new (o)",
    }
    alert = alerts.get(status.status, "setup interrupted (o)" if status.pending_recovery else None)
    pins: dict[Body, dict[str, Pin]] = {}
    for profile in reversed(status.installed):
        for lane, role in profile.roles.by_lane().items():
            pins.setdefault(LANES[lane], {})[role.client or profile.client] = Pin(None, role.model, role.effort)
        if (luna := profile.app_task_lane).enabled:
            pins.setdefault(Body.LUNA, {})[profile.client] = Pin(None, luna.model, luna.effort)
    return Glance(alert, tuple(dict.fromkeys(profile.client for profile in status.installed)), pins)
