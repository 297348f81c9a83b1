"""What a person has allowed a model to do through MCP, in each workspace, and what waits for their answer."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context, require_folder
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.evidence.wording import whereabouts
from orrery_engine.hosts.launcher import Rights
from orrery_engine.setup.surface import require_approved

# What may follow an approved prefix: nothing that a shell would take for another command or a redirection.
_PLAIN_ARGUMENTS = re.compile(r" [^;&|<>$`(){}\\\n\r]*")
_LAUNCHES = {
    Rights.READ_ONLY: "start read-only hosts",
    Rights.WRITING: "start hosts that write in the workspace",
    Rights.SHELL: "give launched hosts a shell even without a sandbox",
}


class Kind(StrEnum):
    LAUNCH = "launch"
    CHECK = "check"
    OWN = "own"
    PROFILE = "profile"


class Right(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    subject: str  # A launch's rights, a command, a path, or pins.
    prefix: bool = False
    wide: bool = False  # The command runs unconfined.
    account: str | None = None
    sandbox: str | None = None

    def __str__(self) -> str:
        if self.kind is Kind.LAUNCH:
            return _LAUNCHES[Rights(self.subject)] + whereabouts(self.account, self.sandbox)
        if self.kind is Kind.CHECK:
            how = "NOT confined, with all your rights" if self.wide else "confined"
            return f"run `{self.subject}`{' with any arguments' * self.prefix}, {how}"
        return f"let a run change {self.subject}" if self.kind is Kind.OWN else f"change the pins to {self.subject}"

    def includes(self, need: "Right") -> bool:
        if (self.kind, self.account, self.sandbox) != (need.kind, need.account, need.sandbox) or (
            need.wide and not self.wide
        ):
            return False
        if self.kind is Kind.LAUNCH:
            return list(Rights).index(Rights(self.subject)) >= list(Rights).index(Rights(need.subject))
        extends = need.subject.startswith(self.subject) and _PLAIN_ARGUMENTS.fullmatch(need.subject, len(self.subject))
        return self.subject == need.subject or (self.prefix and bool(extends))


def to_launch(rights: Rights, account: str | None = None, sandbox: str | None = None) -> Right:
    return Right(Kind.LAUNCH, rights, account=account, sandbox=sandbox)


class Approval(Struct, frozen=True, rename="camel"):
    id: str
    workspace: str
    right: Right
    granted_at: datetime | None  # None while it waits.


class NeedsApprovalError(OrreryError):
    def __init__(self, workspace: str, rights: list[Right]) -> None:
        super().__init__(f"This needs a person's approval to {'; '.join(map(str, rights))}.", HOW_TO_APPROVE)
        self.workspace, self.rights = workspace, rights


HOW_TO_APPROVE = "Ask the user to press W in orrery-tui, or to run `orrery approvals grant` there. Then call again."


def approvals(context: Context, workspace: str | None = None) -> list[Approval]:
    rows = read_ledger(
        context, "SELECT * FROM approvals WHERE workspace = coalesce(?, workspace) ORDER BY 2, 3", workspace
    )
    return [
        Approval(name, place, restored(right, Right), granted and datetime.fromisoformat(granted))
        for name, place, right, granted in rows
    ]


def missing(context: Context, workspace: str, needs: Iterable[Right]) -> list[Right]:
    held = [approval.right for approval in approvals(context, workspace) if approval.granted_at]
    return [need for need in dict.fromkeys(needs) if not any(right.includes(need) for right in held)]


def request(context: Context, workspace: str, needs: Iterable[Right]) -> list[Right]:
    """Gives those that are missing, which now wait for a person."""
    if lacking := missing(context, workspace, needs):
        with open_ledger(context) as ledger, transaction(ledger):
            rows = [_row(workspace, right) for right in lacking]
            ledger.executemany("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, NULL)", rows)
    return lacking


def require(context: Context, workspace: str, needs: Iterable[Right]) -> None:
    if lacking := request(context, workspace, needs):
        raise NeedsApprovalError(workspace, lacking)


def grant(context: Context, workspace: str, rights: list[Right]) -> None:
    """Only on a person's word."""
    context.refuse_launched_worker()
    require_approved(context)
    if any(right.kind is not Kind.PROFILE for right in rights):
        require_workplace(context, Path(workspace))
    waiting = (each for each in approvals(context, workspace) if each.granted_at is None)
    answered = [(each.id,) for each in waiting if any(right.includes(each.right) for right in rights)]
    with open_ledger(context) as ledger, transaction(ledger):
        ledger.executemany("DELETE FROM approvals WHERE id = ?", answered)
        rows = [(*_row(workspace, right), context.now().isoformat()) for right in rights]
        ledger.executemany("INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?)", rows)


def revoke(context: Context, ids: Iterable[str]) -> list[Approval]:
    """Also turns down one that waits."""
    known = {approval.id: approval for approval in approvals(context)}
    if unknown := [name for name in ids if name not in known]:
        raise OrreryError(f"No approval has the id {unknown[0]}.", "`orrery approvals list --all` shows them.")
    with open_ledger(context) as ledger, transaction(ledger):
        ledger.executemany("DELETE FROM approvals WHERE id = ?", [(name,) for name in ids])
    return [known[name] for name in ids]


def require_workplace(context: Context, workspace: Path) -> None:
    """Write access to one of these would be write access to the user's settings, or to the ledger."""
    require_folder(workspace)
    state = context.state.resolve()
    if context.home.resolve().is_relative_to(workspace):
        raise OrreryError(f"{workspace} holds your home folder, and is never a workspace.", "Use a project's folder.")
    if state.is_relative_to(workspace) or workspace.is_relative_to(state):
        cause = f"{workspace} overlaps Orrery's state folder, and is never a workspace."
        raise OrreryError(cause, "Use a project's folder, or move ORRERY_HOME out of it.")


def _row(workspace: str, right: Right) -> tuple[str, str, str]:
    return hashlib.sha256(stored([workspace, right]).encode()).hexdigest()[:8], workspace, stored(right)
