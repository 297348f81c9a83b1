import pytest
from msgspec import structs

from orrery_tui.app import OrreryApp
from tests.sessions.logs import add_chat
from tests.support import BIN, write
from tests.terminal import Terminal
from tests.tui.driving import NOW, press, running, see, settle

CHATS = {
    "5f0c2a9e-7d41-4b6a-9c35-0e8f1b2d3a47": ("Why does the cart round before it sums?", 3),
    "b81d330b-3e52-46e4-b957-a8408690f291": ("Rotate the [bold]signing[/] keys, and keep the old one for a day", 95),
    "29a39aeb-4115-4910-b74c-2c017c800111": ("", 3000),
}


async def test_other_workspaces_and_copying(home):
    add_chat(home, "abc", "Far away", folder="garden")
    async with running(home) as pilot:
        await press(pilot, "5")
        await see(pilot, "No conversation yet")
        await press(pilot, "enter", "a")
        await see(pilot, "Far away", "~/garden", seconds=5)
        await press(pilot, "y")
        assert pilot.app.clipboard == "orrery resume abc"


def test_enter_resumes_in_this_terminal_and_the_dashboard_returns(home):
    add_chat(home, "abc", "Near")
    write(home.path / "bin/claude", '#!/bin/sh\necho "refusing $2"; exit 1\n').chmod(0o755)
    env = home.context.child_env() | {"PATH": f"{home.path}/bin:/usr/bin:/bin"}
    with Terminal([BIN / "orrery-tui"], env, cwd=home.workspace) as terminal:
        terminal.wait_for("No subagent")
        for keys, awaited in (("5", "Near"), ("\r", "(?s)refusing --resume=abc.*Press enter"), ("\r", "Near")):
            terminal.press(keys)
            terminal.wait_for(awaited)


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("chats", [{}, CHATS], ids=["empty", "filled"])
def test_snapshots(home, snap_compare, chats, size):
    home.context = structs.replace(home.context, now=lambda: NOW)
    for session, (title, minutes_ago) in chats.items():
        add_chat(home, session, title, minutes_ago=minutes_ago)

    async def drive(pilot):
        await settle(pilot)
        await press(pilot, "5")
        await see(pilot, "orrery resume" if chats else "No conversation yet")

    assert snap_compare(OrreryApp(home.context, home.workspace), terminal_size=size, run_before=drive)
