"""Preview, then confirm. The dashboard, the command and MCP change the setup only through here."""

import hmac
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger
from orrery_engine.setup import approvals, journal, store
from orrery_engine.setup.plan import Action, Operation, Plan
from orrery_engine.setup.profile import Asker, Profile
from orrery_engine.setup.surface import current_surface, record_approval, require_approved

TOKEN_LIFE = timedelta(minutes=10)
MOST_OPEN_PREVIEWS = 64

Planner = Callable[[], Plan]


class Preview(Struct, frozen=True):
    plan: Plan
    planner: Planner
    token: str
    second_token: str | None  # For a change to every project.
    expires_at: datetime


class Outcome(Struct, frozen=True):
    plan: Plan
    backups: list[str]


class Consent:
    """Tokens live in this object alone, and so end with the process."""

    def __init__(self, context: Context, asker: Asker) -> None:
        self.context, self.asker = context, asker
        self._previews: dict[str, Preview] = {}

    def recover(self) -> None:
        """The first step of every destructive operation."""
        if journal.is_pending(self.context):
            with journal.exclusive(self.context):
                require_approved(self.context)
                journal.recover(self.context)

    def preview(self, planner: Planner) -> Preview:
        require_approved(self.context)
        plan = planner()
        second = _new_token() if plan.affects_every_project else None
        preview = Preview(plan, planner, _new_token(), second, self.context.now() + TOKEN_LIFE)
        self._previews = dict([*self._previews.items(), (preview.token, preview)][-MOST_OPEN_PREVIEWS:])
        return preview

    def pending(self, operation: Operation, token: str) -> Preview:
        preview = self._previews.get(token)
        if preview is None or preview.plan.operation is not operation:
            raise OrreryError(f"That token is used up, or is not from a preview of this {operation}.", "Preview again.")
        if not preview.expires_at - TOKEN_LIFE - timedelta(minutes=1) <= self.context.now() < preview.expires_at:
            raise OrreryError("The preview is more than ten minutes old.", "Preview again.")
        return preview

    def confirm(self, operation: Operation, token: str, second_token: str | None = None) -> Outcome:
        with journal.exclusive(self.context):
            require_approved(self.context)
            journal.recover(self.context)
            preview = self.pending(operation, token)
            offered = (second_token or "").encode(errors="replace")
            if preview.second_token and not hmac.compare_digest(preview.second_token.encode(), offered):
                raise OrreryError("User scope affects every project.", "Confirm that too, with its own token.")
            del self._previews[token]
            plan = preview.planner()
            if plan.digest != preview.plan.digest:
                raise OrreryError("The files or the pins have changed since the preview.", "Preview again.")
            require_unblocked(plan)

            def record(ledger: sqlite3.Connection) -> None:
                record_approval(self.context, ledger, only_if_first=True)
                plan.record(ledger)

            outcome = Outcome(plan, journal.commit(self.context, plan.changes, record))
            _remove_emptied_folders(plan)
            return outcome

    def save(self, profile: Profile, workspace: Path) -> None:
        """Writes no file, so it needs no token."""
        with journal.exclusive(self.context):
            require_approved(self.context)
            if self.asker is Asker.MODEL and _overrules_a_person(self.context, profile, workspace):
                approvals.require(self.context, str(workspace), [approvals.Right(approvals.Kind.PROFILE, str(profile))])
            with open_ledger(self.context) as ledger, transaction(ledger):
                record_approval(self.context, ledger, only_if_first=True)
                store.put_profile(ledger, profile)

    def approve_surface(self, digest_reviewed: str) -> None:
        if self.asker is not Asker.PERSON or digest_reviewed != current_surface().digest:
            raise OrreryError("Only a person who has reviewed this surface can approve it.", "Review it first.")
        with journal.exclusive(self.context), open_ledger(self.context) as ledger, transaction(ledger):
            record_approval(self.context, ledger, only_if_first=False)


def require_unblocked(plan: Plan) -> None:
    if plan.obstacles:
        raise OrreryError(" ".join(plan.obstacles), "Move it away or undo the edit, then try again.")


def _overrules_a_person(context: Context, profile: Profile, workspace: Path) -> bool:
    """A project's own profile would also replace the user's."""
    wanted = store.Wanted(workspace, profile.client, None if profile.workspace else profile.scope)
    ruling = next((each for each in store.installs(context, wanted) if each.asker is Asker.PERSON), None)
    return ruling is not None and ruling.profile != profile


def _remove_emptied_folders(plan: Plan) -> None:
    """A skill's folder is named after Orrery. The folders above it are the host's."""
    for change in plan.changes:
        if change.action is Action.REMOVE and change.path.parent.name.startswith("orrery"):
            with suppress(OSError):
                change.path.parent.rmdir()


def _new_token() -> str:
    return secrets.token_hex(16)
