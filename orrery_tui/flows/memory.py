"""Writing a note, and looking at the memory and its sync."""

import asyncio
from functools import partial

from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.memory import notes
from orrery_engine.memory.entries import Entry
from orrery_engine.memory.status import describe, status
from orrery_tui.actions import APPLY, BACK
from orrery_tui.flows.base import Desk
from orrery_tui.screens.prompt import Prompt
from orrery_tui.screens.sheet import Sheet
from orrery_tui.typeset import BLANK, labelled, prose, quiet, wrap

_WHO_READS = "Every host's model can read it in this project, and so can its team if it has one."


async def write(desk: Desk) -> None:
    if text := await desk.ask(Prompt("Write a note", quiet(_WHO_READS))):
        await asyncio.to_thread(notes.write, desk.context, desk.workspace, text)


async def forget(desk: Desk, memory: notes.Memory, entry: Entry) -> None:
    def lines(width: int) -> list[Content]:
        return [*wrap(notes.forgetting_question(memory, entry), width), BLANK, *prose(entry.text, width)]

    if await desk.ask(Sheet("Forget it?", lines, APPLY._replace(footer="delete"), BACK)):
        await asyncio.to_thread(notes.forget, desk.context, desk.workspace, entry)


async def read(desk: Desk, memory: notes.Memory) -> None:
    reading = await asyncio.to_thread(notes.read, desk.context, memory)

    def lines(width: int) -> list[Content]:
        return [part for line in reading.memory.expandtabs(4).splitlines() for part in wrap(line, width)]

    await desk.ask(Sheet("MEMORY.md" + f" · {reading.omitted:,} more did not fit" * bool(reading.omitted), lines))


async def show_sync(desk: Desk) -> None:
    facts = describe(await asyncio.to_thread(status, desk.context))
    await desk.ask(Sheet("Sync", partial(labelled, [(label, printable(text)) for label, text in facts], 9)))
