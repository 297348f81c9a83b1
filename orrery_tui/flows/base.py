"""Asking, previewing and confirming, for every flow."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from orrery_engine.accounts.managing import carry_over
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.evidence.wording import Tone
from orrery_engine.setup.approvals import require_workplace
from orrery_engine.setup.consent import Consent, Outcome, Planner
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.store import Wanted
from orrery_tui.actions import AGREE, APPLY, BACK, CLOSE, Action
from orrery_tui.flows.draft import Draft
from orrery_tui.glance import setup_stamp
from orrery_tui.screens import setup_pages
from orrery_tui.screens.sheet import Sheet, Step
from orrery_tui.typeset import remark, wrap

OUTDATED = object()
_WATCH_SECONDS = 0.5
_EVERY_PROJECT = (
    "These roles go into your own settings, and every project on this machine will get them, "
    "unless it has roles of its own.\n\nInstall them for all your projects?"
)


class Desk:
    def __init__(self, app: App[Any], context: Context, workspace: Path) -> None:
        self.app, self.context, self.workspace = app, context, workspace
        self.here = Wanted(workspace)
        self.consent = Consent(context, Asker.PERSON)
        self.draft = Draft()

    async def run(self, flow: Callable[["Desk"], Awaitable[object]]) -> None:
        try:
            await flow(self)
        except (OrreryError, OSError) as error:
            await self.show_refusal(error)

    async def ask(self, step: Step) -> Any:
        return await self.app.push_screen_wait(step)

    async def ask_while(self, step: Step, still_holds: Callable[[], bool]) -> Any:
        """The answer is OUTDATED if the ledger has moved on meanwhile."""

        async def watch() -> None:
            stamp = None
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                if stamp != (stamp := setup_stamp(self.context)) and not await asyncio.to_thread(still_holds):
                    step.action_answer(OUTDATED)

        watcher = asyncio.create_task(watch())
        try:
            return await self.ask(step)
        finally:
            watcher.cancel()

    def require_a_project(self) -> None:
        """Before the first question, and not after the last."""
        try:
            require_workplace(self.context, self.workspace)
        except OrreryError as error:
            raise OrreryError(error.cause, "For this, open orrery-tui in the project's folder.") from None

    async def show_refusal(self, error: Exception) -> None:
        await self.ask(Sheet("Nothing was changed", partial(remark, "✗", Tone.BAD, explain(error))))

    async def carry_out(self, planner: Planner, title: str) -> Outcome | None:
        """None if the person went back, or it was refused."""
        try:
            await asyncio.to_thread(self.consent.recover)
            while True:
                preview = await asyncio.to_thread(self.consent.preview, planner)
                plan = preview.plan
                actions = (BACK,) if plan.obstacles else (APPLY._replace(footer=plan.operation.value), BACK)
                if not await self.ask(Sheet(title, partial(setup_pages.plan_lines, self.context, plan), *actions)):
                    return None
                again = Sheet("Every project", partial(wrap, _EVERY_PROJECT), AGREE, BACK)
                if preview.second_token is None or await self.ask(again):
                    tokens = (preview.token, preview.second_token)
                    outcome = await asyncio.to_thread(self.consent.confirm, plan.operation, *tokens)
                    await asyncio.to_thread(carry_over, self.context)
                    return outcome
        except (OrreryError, OSError) as error:
            await self.show_refusal(error)
            return None

    async def report(self, outcome: Outcome, title: str, offer: str = "", *offered: Action) -> Any:
        lines = partial(setup_pages.outcome_lines, self.context, outcome, offer)
        return await self.ask(Sheet(title, lines, *offered, CLOSE._replace(keys="escape,enter,q")))

    async def carry_out_and_report(self, planner: Planner, title: str) -> None:
        if outcome := await self.carry_out(planner, title):
            await self.report(outcome, title)
