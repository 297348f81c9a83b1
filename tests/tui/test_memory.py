"""The Memory view."""

from datetime import timedelta

import pytest
from msgspec import structs

from orrery_engine.memory import entries, notes
from orrery_tui.app import OrreryApp
from tests.support import write
from tests.tui.driving import NOW, press, running, see, settle


def fill(home):
    home.context = structs.replace(home.context, now=lambda: NOW)
    story = [
        ("", "Prices are Decimal everywhere. Never float."),
        ("codex", "The cart tests need `TZ=UTC`.\n\n- `cart.py:41` rounds after it sums"),
    ]
    for hours, (via, text) in enumerate(story, 1):
        then = NOW - timedelta(hours=hours)
        notes.write(structs.replace(home.context, now=lambda then=then: then), home.workspace, text, via=via)
    theirs = entries.make("two", "claude-code", NOW, "Staging resets on Mondays, [bold]so[/] seed it first.", [])
    folder = notes.load(home.context, home.workspace).found.folder
    (folder / entries.file_name(theirs)).write_bytes(entries.encode(theirs, None))


async def test_a_note_is_written_read_and_followed(home):
    async with running(home) as pilot:
        await press(pilot, "6")
        await see(pilot, "Nothing is remembered yet")
        await press(pilot, "n", *"[b]x", "enter")
        await see(pilot, "● yours", "[b]x")
        notes.write(home.context, home.workspace, "from a chat")
        await see(pilot, "from a chat")
        await press(pilot, "enter")
        await see(pilot, "# Memory of shop")
        await press(pilot, "escape", "S")
        await see(pilot, "sync     ○")
        await press(pilot, "escape", "x")
        await see(pilot, "Delete this entry?")
        await press(pilot, "y")
        await see(pilot, "1 of 1")
    assert [entry.text for entry in notes.load(home.context, home.workspace).current] == ["[b]x"]


async def test_damaged_settings_are_explained(home):
    write(home.context.state / "memory/settings.json", "{")
    async with running(home) as pilot:
        await press(pilot, "6", "enter")
        await see(pilot, "✗", "damaged")


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("filled", [False, True], ids=["empty", "filled"])
def test_memory_view(home, snap_compare, size, filled):
    if filled:
        fill(home)

    async def drive(pilot):
        await settle(pilot)
        await press(pilot, "6")
        await see(pilot, "Others wrote" if filled else "Nothing is remembered")

    assert snap_compare(OrreryApp(home.context, home.workspace), terminal_size=size, run_before=drive)
