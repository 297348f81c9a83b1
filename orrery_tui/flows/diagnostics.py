"""The digest review, the doctor, and the hosts beside a contract."""

import asyncio
from functools import partial

from msgspec import structs
from textual.content import Content

from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.runs.moving import plan_adopt
from orrery_engine.setup.connecting import plan_connect
from orrery_engine.setup.consent import Planner
from orrery_engine.setup.doctor import Remedy, diagnose
from orrery_engine.setup.mending import plan_forget, plan_refresh, plan_repair
from orrery_engine.setup.planner import Contract, assess
from orrery_engine.setup.surface_diff import review_surface
from orrery_tui.actions import APPLY, CLOSE, CONTRACT, FIX
from orrery_tui.flows.base import Desk
from orrery_tui.screens import setup_pages
from orrery_tui.screens.menu import Menu
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import quiet

_REMEDIES = {
    Remedy.REPAIR: "Write the saved pins again",
    Remedy.ADOPT: "Adopt the role files that are there",
    Remedy.FORGET: "Forget the projects that are gone",
    Remedy.CONNECT: "Register the MCP server",
}


async def review_digest(desk: Desk) -> None:
    review = review_surface(desk.context)
    actions = (APPLY._replace(footer="approve"), CLOSE._replace(footer="not now")) if review.changed else ()
    if await desk.ask(Sheet("Digest review", partial(setup_pages.review_lines, review), *actions)):
        await asyncio.to_thread(desk.consent.approve_surface, review.tools_digest)
        if plan_refresh(desk.context).changes:
            await desk.carry_out_and_report(partial(plan_refresh, desk.context), "Approved · refresh the files too?")
        else:
            desk.app.notify("The tool surface is approved.")


async def doctor(desk: Desk) -> None:
    while True:
        findings = await asyncio.to_thread(diagnose, desk.context, desk.here)
        cures = list(dict.fromkeys((found.remedy, found.client) for found in findings if found.remedy))
        actions = (FIX, CLOSE) if cures else ()
        if not await desk.ask(Sheet("Doctor", partial(setup_pages.doctor_lines, findings), *actions)):
            return
        rows = [Content(_REMEDIES[remedy]) + quiet(f"  {client or ''}") for remedy, client in cures]
        chosen = await desk.ask(Menu("Doctor", quiet("Each shows a preview first."), rows))
        if chosen is not None:
            await desk.carry_out_and_report(_planner(desk, *cures[chosen]), _REMEDIES[cures[chosen][0]])


async def compare_hosts(desk: Desk) -> None:
    contract, levels = Contract(), [*ReadOnly, ReadOnly.PROMPT_ONLY]
    while term := await desk.ask(
        Sheet("Hosts", partial(setup_pages.contract_lines, contract, assess(contract)), *CONTRACT, CLOSE)
    ):
        following = {
            "require_effort": not contract.require_effort,
            "minimum_readonly": levels[contract.minimum_readonly.strength + 1],
            "scope": Scope.USER if contract.scope is Scope.PROJECT else Scope.PROJECT,
        }
        contract = structs.replace(contract, **{term: following[term]})


def _planner(desk: Desk, remedy: Remedy, client: str | None) -> Planner:
    if remedy is Remedy.CONNECT:
        return partial(plan_connect, desk.context, ADAPTERS[client or ""], desk.workspace)
    if remedy is Remedy.FORGET:
        return partial(plan_forget, desk.context, None)
    return partial(
        plan_adopt if remedy is Remedy.ADOPT else plan_repair, desk.context, structs.replace(desk.here, client=client)
    )
