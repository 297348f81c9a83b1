"""Starting a run from a file, resuming, stopping and reverting one."""

import asyncio
from functools import partial
from itertools import islice
from pathlib import Path

from textual.content import Content

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Tone
from orrery_engine.runs import driving, opening, progress, reverting, store, wording
from orrery_engine.runs.records import Run
from orrery_engine.runs.spec import read_spec
from orrery_engine.setup.profile import Asker
from orrery_tui.actions import APPLY, BACK
from orrery_tui.flows.base import Desk
from orrery_tui.screens.prompt import Prompt
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, fault, labelled, quiet, remark, wrap

_SPECIFICATION = (
    "A Markdown file with lane and reason in its head, and the sections Objective, Files, Interfaces, Constraints "
    "and Verification."
)


async def start(desk: Desk) -> None:
    desk.require_a_project()
    nearby = (path for pattern in ("*.md", "spec*/*.md", "docs/spec*/*.md") for path in desk.workspace.glob(pattern))
    suggestions = sorted(str(path.relative_to(desk.workspace)) for path in islice(nearby, 500))
    name, explanation = "", quiet(_SPECIFICATION)
    while name := await desk.ask(Prompt("Start a run · specification file", explanation, name, suggestions)):
        path = desk.context.home / name[2:] if name.startswith("~/") else desk.workspace / Path(name)
        try:
            run = await asyncio.to_thread(opening.prepare, desk.context, desk.here, read_spec(path), launch_all=True)
        except OrreryError as error:
            explanation = fault(str(error))
            continue
        if await _agrees(desk, run, "start"):
            run = await asyncio.to_thread(opening.open_run, desk.context, Asker.PERSON, run)
            await asyncio.to_thread(driving.detach, desk.context, run, Asker.PERSON, attended=True)
            return
        explanation = quiet(_SPECIFICATION)


async def resume(desk: Desk, run_id: str) -> None:
    run = driving.resumable(desk.context, run_id)
    if await _agrees(desk, run, "resume"):
        await asyncio.to_thread(driving.detach, desk.context, run, Asker.PERSON, attended=True)


async def stop(desk: Desk, run_id: str) -> None:
    run = store.load(desk.context, run_id)
    text = f"{_name(desk, run)}\n\nIts jobs are cancelled. The work stays in place, and R can undo it."
    if await desk.ask(Sheet(f"Stop {run.id}?", partial(wrap, text), APPLY._replace(footer="stop"), BACK)):
        await asyncio.to_thread(progress.stop, desk.context, run.id, "stopped by the user")


async def revert(desk: Desk, run_id: str) -> None:
    plan = await asyncio.to_thread(reverting.plan_revert, desk.context, run_id)
    run = store.load(desk.context, run_id)

    def lines(width: int) -> list[Content]:
        files = [("restore" if change.before else "remove", printable(path)) for path, change in plan.changes.items()]
        refusals = (f"{path} was edited since the run stopped, so it stays." for path in plan.refused)
        shown = labelled(files, 8, width) or [Content("Nothing can be put back.")]
        return [*wrap(_name(desk, run), width), BLANK, *shown] + [
            line for text in refusals for line in remark("!", Tone.WARNING, text, width)
        ]

    if await desk.ask(Sheet(f"Revert {run_id}?", lines, *[APPLY._replace(footer="revert")] * bool(plan.changes), BACK)):
        backup = await asyncio.to_thread(reverting.revert, desk.context, run_id, plan)
        desk.app.notify(printable(f"The run's versions are kept in {desk.context.abbreviate(backup)}."), markup=False)


def _name(desk: Desk, run: Run) -> str:
    return printable(f"“{run.spec.title}”, in {desk.context.abbreviate(run.folder)}")


async def _agrees(desk: Desk, run: Run, verb: str) -> bool:
    def lines(width: int) -> list[Content]:
        entries = ((label, printable(text)) for label, text in wording.preview_of(desk.context, run))
        note = "The commands run with your own rights. The run goes on if you close the dashboard."
        return [*labelled(entries, 7, width), BLANK, *remark("!", Tone.WARNING, note, width)]

    return bool(await desk.ask(Sheet(f"{verb.title()} this run?", lines, APPLY._replace(footer=verb), BACK)))


ON_A_RUN = {"resume": resume, "stop": stop, "revert": revert}
