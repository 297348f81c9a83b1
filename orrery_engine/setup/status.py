"""Where setup stands for a workspace."""

from enum import StrEnum

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.ledger import LedgerError, NewerLedgerError
from orrery_engine.setup import journal, store
from orrery_engine.setup.profile import Profile
from orrery_engine.setup.store import Wanted
from orrery_engine.setup.surface import approved_surface, current_surface


class Readiness(StrEnum):
    MISSING = "missing"
    READY = "ready"
    SCHEMA_OLD = "schema-old"  # This Orrery's schema is older than the ledger's.
    CORRUPT = "corrupt"
    TOOLS_CHANGED = "tools-changed"


class SetupStatus(Struct, frozen=True):
    status: Readiness
    detail: str
    tools_digest: str
    approved_tools_digest: str | None = None
    pending_recovery: bool = False
    profiles: list[Profile] = []
    installed: list[Profile] = []  # As they were installed.


def setup_status(context: Context, wanted: Wanted) -> SetupStatus:
    digest, pending = current_surface().digest, journal.is_pending(context)
    try:
        approved, profiles = approved_surface(context), store.profiles(context, wanted)
        installed = [install.profile for install in store.installs(context, wanted)]
    except LedgerError as error:
        status = Readiness.SCHEMA_OLD if isinstance(error, NewerLedgerError) else Readiness.CORRUPT
        return SetupStatus(status, str(error), digest, None, pending)
    if approved and approved.digest != digest:
        status, detail = (
            Readiness.TOOLS_CHANGED,
            "A person must run `orrery surface approve`, or press d in orrery-tui.",
        )
    elif profiles:
        status, detail = Readiness.READY, "The roles are installed." if installed else "The pins are not installed yet."
    else:
        status, detail = Readiness.MISSING, "No pins are saved for this workspace."
    return SetupStatus(status, detail, digest, approved.digest if approved else None, pending, profiles, installed)
