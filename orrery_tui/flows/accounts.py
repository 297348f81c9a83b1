"""Adding and removing an account or a sandbox."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from textual.app import SuspendNotSupported
from textual.content import Content

from orrery_engine.accounts import managing
from orrery_engine.accounts.listing import AccountRow, SandboxRow
from orrery_engine.accounts.store import Sharing
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.evidence.wording import Tone
from orrery_engine.hosts.accounts import HOUSINGS
from orrery_tui.actions import APPLY, BACK
from orrery_tui.flows.base import Desk
from orrery_tui.lending import terminal_lent
from orrery_tui.screens.menu import Menu
from orrery_tui.screens.prompt import Prompt
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import fault, quiet, remark, wrap

Made = TypeVar("Made")
_SANDBOXES: dict[str, tuple[Sharing, Sharing]] = {
    "shares conversations and memory": ("shared", "shared"),
    "keeps its conversations apart": ("isolated", "shared"),
    "keeps its memory apart": ("shared", "isolated"),
    "keeps both apart": ("isolated", "isolated"),
}


async def add(desk: Desk) -> None:
    offers = {
        f"An account on {housing.host.title}": partial(_add_account, desk, client)
        for client, housing in HOUSINGS.items()
    } | {f"A sandbox that {does}": partial(_add_sandbox, desk, *sharing) for does, sharing in _SANDBOXES.items()}
    chosen = await desk.ask(Menu("Add", quiet("Your own config files are not changed."), list(map(Content, offers))))
    if chosen is not None:
        await list(offers.values())[chosen]()


async def remove(desk: Desk, row: AccountRow | SandboxRow) -> None:
    if isinstance(row, AccountRow):
        account = managing.one_account(desk.context, row.name, row.client)
        question = managing.removal_question(desk.context, account)
        delete = partial(managing.remove_account, desk.context, account)
    else:
        question = managing.deletion_question(desk.context, row.name)
        delete = partial(managing.delete_sandbox, desk.context, row.name)
    if await desk.ask(Sheet("Remove it?", partial(wrap, question), APPLY._replace(footer="remove"), BACK)):
        await asyncio.to_thread(delete)


async def _add_account(desk: Desk, client: str) -> None:
    managing.login_program(desk.context, client)
    hint = "Such as work or personal. The host's own login follows, in this terminal."
    if account := await _named(
        desk, f"{HOUSINGS[client].host.title} account", hint, partial(managing.add_account, desk.context, client)
    ):
        failure: str | None = "Sign in with `orrery account login`."
        with suppress(SuspendNotSupported), terminal_lent(desk.app):
            try:
                managing.sign_in(desk.context, account)
                failure = None
            except (OrreryError, OSError) as error:  # The screen comes back only if nothing is raised here.
                failure = explain(error)
        if failure:
            await desk.ask(Sheet("Added, but not signed in", partial(remark, "!", Tone.WARNING, failure)))


async def _add_sandbox(desk: Desk, sessions: Sharing, memory: Sharing) -> None:
    create = partial(managing.create_sandbox, desk.context, sessions=sessions, memory=memory)
    await _named(desk, "sandbox", "Give it variables afterwards, with `orrery sandbox set-env`.", create)


async def _named(desk: Desk, kind: str, hint: str, make: Callable[[str], Made]) -> Made | None:
    name, explanation = "", quiet(hint)
    while name := await desk.ask(Prompt(f"Name the {kind}", explanation, name)):
        try:
            return await asyncio.to_thread(make, name)
        except OrreryError as error:
            explanation = fault(str(error))
    return None
