"""What waits for the user: approvals, and outside changes to claim. Also what they have approved."""

import asyncio
from functools import partial

from msgspec import structs
from textual.content import Content

from orrery_engine.core.context import is_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed, printable
from orrery_engine.runs import confinement, rights, verifying
from orrery_engine.runs.wording import WAITS
from orrery_engine.setup import approvals
from orrery_engine.setup.approvals import Approval, Kind, Right
from orrery_tui.actions import APPLY, BACK, DECLINE, REVOKE, WIDEN
from orrery_tui.flows.base import OUTDATED, Desk
from orrery_tui.run_glance import RunRow, glance_at_runs
from orrery_tui.screens.menu import Menu
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, fit, hanging, marked, quiet, wrap

_WAITS = fit(marked(WAITS), 11)


async def answer(desk: Desk) -> None:
    """A single question about this workspace is put at once. It closes when the last has been answered."""
    questions = await asyncio.to_thread(_questions, desk)
    places = [each.run.workspace if isinstance(each, RunRow) else each.workspace for each in questions]
    if places == [str(desk.workspace)]:
        await _open(desk, questions[0])
    while not (questions and not await asyncio.to_thread(_questions, desk)) and await _choose(desk):
        pass


async def offer_usual(desk: Desk) -> None:
    if not (usual := _usual(desk)):
        return
    knows_the_tests = any(right.kind is Kind.CHECK for right in rights.usual(desk.context, desk.workspace))
    lead = "So that an ordinary run asks you nothing: may" if knows_the_tests else "May"

    def lines(width: int) -> list[Content]:
        note = [] if knows_the_tests else [BLANK, *wrap(quiet(rights.NO_USUAL_CHECK), width)]
        return _rights_lines(desk, str(desk.workspace), usual, lead, width) + note

    if await desk.ask(Sheet("The usual approvals", lines, APPLY._replace(footer="approve"), DECLINE)):
        approvals.grant(desk.context, str(desk.workspace), usual)


def _questions(desk: Desk) -> list[RunRow | Approval]:
    runs = glance_at_runs(desk.context, None, most_ended=0)
    return [*(row for row in runs.rows if row.unclaimed), *runs.waiting]


async def _choose(desk: Desk) -> bool:
    questions = await asyncio.to_thread(_questions, desk)
    granted = [each for each in approvals.approvals(desk.context, str(desk.workspace)) if each.granted_at]
    items: list[RunRow | Approval | None] = [*questions, *granted, *[None] * bool(_usual(desk))]
    if not items:
        await desk.ask(Sheet("Approvals", partial(wrap, "Nothing waits for you, and nothing is approved here.")))
        return False
    heading = "These wait for your answer." if questions else "Nothing waits. This is what agents may do through MCP."
    menu = Menu("Approvals", quiet(heading), [_row(desk, item) for item in items])
    chosen = await desk.ask_while(menu, lambda: _questions(desk) == questions)
    if chosen not in (None, OUTDATED):
        await _open(desk, items[chosen])
    return chosen is not None


async def _open(desk: Desk, item: RunRow | Approval | None) -> None:
    if item is None:
        await offer_usual(desk)
    else:
        await (_claim(desk, item) if isinstance(item, RunRow) else _decide(desk, item))


def _usual(desk: Desk) -> list[Right]:
    try:
        approvals.require_workplace(desk.context, desk.workspace)
    except OrreryError:
        return []
    usual = rights.usual(desk.context, desk.workspace) if is_git_root(desk.workspace) else []
    return approvals.missing(desk.context, str(desk.workspace), usual)


def _row(desk: Desk, item: RunRow | Approval | None) -> Content:
    if item is None:
        return fit(quiet("+ add"), 11) + "the usual approvals for this project"
    if isinstance(item, RunRow):
        return _WAITS + printable(f"claim {listed(item.unclaimed)}")
    place = "" if item.workspace == str(desk.workspace) else f"  {desk.context.abbreviate(item.workspace)}"
    return (
        (fit(quiet("✓ approved"), 11) if item.granted_at else _WAITS)
        + printable(str(item.right))
        + quiet(printable(place))
    )


def _rights_lines(desk: Desk, workspace: str, shown: list[Right], lead: str, width: int) -> list[Content]:
    lines = [*wrap(printable(f"{lead} agents in {desk.context.abbreviate(workspace)}"), width), BLANK]
    lines += [line for right in shown for line in hanging(quiet("• "), printable(str(right)), width)]
    if any(right.kind is Kind.CHECK and not right.wide for right in shown):
        lines += [BLANK, *wrap(quiet(confinement.describe(desk.context)), width)]
    return lines


async def _decide(desk: Desk, approval: Approval) -> None:
    right = approval.right
    lines = partial(_rights_lines, desk, approval.workspace, [right], "You allow" if approval.granted_at else "May")
    actions = (
        [REVOKE] if approval.granted_at else [APPLY._replace(footer="approve"), REVOKE._replace(footer="turn down")]
    )
    choice = await desk.ask(
        Sheet("Approval", lines, *actions, *[WIDEN] * (right.kind is Kind.CHECK and not right.wide), BACK)
    )
    if choice == "widen":
        await _decide(desk, structs.replace(approval, right=structs.replace(right, wide=True), granted_at=None))
    elif choice == "revoke":
        approvals.revoke(desk.context, [approval.id])
    elif choice:
        approvals.grant(desk.context, approval.workspace, [right])


async def _claim(desk: Desk, row: RunRow) -> None:
    run = f"“{row.run.spec.title}” in {desk.context.abbreviate(row.run.folder)}"

    def lines(width: int) -> list[Content]:
        lead = f"These changed outside the scope of {run}, and the worker's log does not explain it:"
        files = [line for path in row.unclaimed for line in hanging(quiet("• "), printable(path), width)]
        return [
            *wrap(printable(lead), width),
            BLANK,
            *files,
            BLANK,
            *wrap("Claim them only if they are your own edits.", width),
        ]

    if await desk.ask(Sheet("Are these changes yours?", lines, APPLY._replace(footer="they are mine"), BACK)):
        await asyncio.to_thread(verifying.claim, desk.context, row.run.id, row.unclaimed)
