"""Accepting a server's name for a pin."""

from functools import partial

from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.evidence.names import accept_name
from orrery_engine.evidence.proof import Proof
from orrery_engine.setup.surface import require_approved
from orrery_tui.actions import APPLY, DECLINE
from orrery_tui.flows.base import Desk
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, labelled, quiet, wrap


async def accept(desk: Desk, proof: Proof, names: tuple[str, str]) -> None:
    if await desk.ask(Sheet("Accept the server's name?", partial(_lines, proof.host or "", *names), APPLY, DECLINE)):
        require_approved(desk.context)
        accept_name(desk.context, proof)


def _lines(host: str, pinned: str, served: str, width: int) -> list[Content]:
    return [
        *labelled([("pinned", printable(pinned)), ("served", printable(served))], 8, width),
        BLANK,
        *wrap(f"Say yes only if both name one model. It then counts as that pin in every {host} proof.", width),
        *wrap(quiet("`orrery names forget` undoes it."), width),
    ]
