"""Server names that a person has accepted for a pin, such as a gateway's name for a model."""

from datetime import datetime

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger
from orrery_engine.evidence.proof import Proof


class AcceptedName(Struct, frozen=True, rename="camel"):
    host: str
    pinned: str
    served: str
    accepted_at: datetime


def accepted_names(context: Context) -> list[AcceptedName]:
    rows = read_ledger(context, "SELECT host, pinned, served, accepted_at FROM accepted_names ORDER BY 1, 2, 3")
    return [AcceptedName(host, pinned, served, datetime.fromisoformat(when)) for host, pinned, served, when in rows]


def name_in_question(proof: Proof) -> tuple[str, str] | None:
    """The pin and the server's name for it, if that is what the proof objects to."""
    disputed = (reason for reason in proof.reasons if reason.field == "served")
    return next(((reason.pinned, reason.observed) for reason in disputed if reason.pinned and reason.observed), None)


def accept_name(context: Context, proof: Proof) -> AcceptedName:
    context.refuse_launched_worker()
    if proof.host is None or (names := name_in_question(proof)) is None:
        raise OrreryError(
            f"No server answered {proof.id} under another name than its pin.",
            "Only a server's name can be accepted; `orrery prove` shows what else differs.",
        )
    name = AcceptedName(proof.host, *names, context.now())
    with open_ledger(context) as ledger:
        row = (name.host, name.pinned, name.served, name.accepted_at.isoformat())
        ledger.execute("INSERT OR REPLACE INTO accepted_names VALUES (?, ?, ?, ?)", row)
    return name


def forget_name(context: Context, served: str) -> list[AcceptedName]:
    forgotten = [name for name in accepted_names(context) if name.served == served]
    if not forgotten:
        raise OrreryError(f"{served} is not an accepted name.", "`orrery names list` shows those that are.")
    with open_ledger(context) as ledger:
        ledger.execute("DELETE FROM accepted_names WHERE served = ?", (served,))
    return forgotten
