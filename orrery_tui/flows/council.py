"""Convening a council, delegating a question, and stopping either."""

import asyncio
from functools import partial

from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.council import asking, delegating, errands, magi
from orrery_engine.council.errands import Errand
from orrery_engine.evidence.wording import routing
from orrery_engine.hosts import HOSTS
from orrery_engine.setup.profile import Asker
from orrery_tui.actions import APPLY, BACK
from orrery_tui.flows.base import Desk
from orrery_tui.screens.menu import Menu
from orrery_tui.screens.prompt import Prompt
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import quiet, wrap


async def convene(desk: Desk) -> None:
    desk.require_a_project()
    members = magi.choose_members(desk.context, desk.workspace)
    seats = "".join(f"\n{member.client}: {routing(member.model, member.effort)}" for member in members)
    explanation = quiet(
        f"Separate topics with semicolons. These are asked, read-only, for {magi.USUAL_ROUNDS} rounds:\n{seats}"
    )
    if topics := await desk.ask(Prompt("Convene a council", explanation)):
        await asyncio.to_thread(
            magi.convene, desk.context, Asker.PERSON, desk.workspace, topics, magi.USUAL_ROUNDS, members
        )


async def delegate(desk: Desk) -> None:
    desk.require_a_project()
    hosts = asking.hosts_at_hand(desk.context, desk.workspace) or [asking.host_for(desk.context, desk.workspace, None)]
    rows, explanation = (
        [Content(HOSTS[host].title) for host in hosts],
        quiet("It may read the workspace, and not write."),
    )
    while (chosen := await desk.ask(Menu("Delegate", quiet("To which host?"), rows))) is not None:
        if prompt := await desk.ask(Prompt(f"Ask {rows[chosen].plain}", explanation)):
            wish = delegating.Wish(prompt=prompt, client=hosts[chosen])
            await asyncio.to_thread(delegating.delegate, desk.context, Asker.PERSON, desk.workspace, wish)
            return


async def stop(desk: Desk, errand: Errand) -> None:
    if await desk.ask(
        Sheet(f"Stop {errand.id}?", partial(wrap, printable(errand.title)), APPLY._replace(footer="stop"), BACK)
    ):
        await asyncio.to_thread(errands.stop, desk.context, errand.id)
