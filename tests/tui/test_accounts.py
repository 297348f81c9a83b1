"""The Accounts view, by keyboard alone."""

import itertools

import pytest

from orrery_engine.accounts import managing, store
from orrery_engine.accounts.choosing import within
from orrery_tui.app import OrreryApp
from tests.support import BIN, write
from tests.terminal import Terminal
from tests.tui.driving import running, settle
from tests.tui.test_setup import walk


async def test_add_and_remove_a_sandbox(home):
    async with running(home) as pilot:
        await walk(pilot, ("4", "Only your own logins"), ("x n", "keeps both apart"))
        await walk(pilot, ("end enter", "Name the sandbox"), ("minus enter", "cannot be a name"))
        await walk(pilot, ("backspace [ b ] enter", "isolated sessions"), ("end enter", "orrery enter '[b]'"))
        await walk(pilot, ("escape x", "lost for good"))
        assert store.read(home.context).sandboxes
        await walk(pilot, ("y", "Only your own logins"))
        write(home.context.state / "accounts/register.json", "{")
        await walk(pilot, ("", "is damaged"))


def test_the_login_gets_the_terminal_and_gives_it_back(home):
    write(home.path / "bin/claude", '#!/bin/sh\necho "asked to $*"; read code; exit "$code"\n').chmod(0o755)
    env = home.context.child_env() | {"PATH": str(home.path / "bin")}
    steps = {"": "No subagent", "4": "own logins", "n": "keeps both", "\r": "Name the", "w\r": "asked to auth login"}
    with Terminal([BIN / "orrery-tui"], env) as terminal:
        for keys, text in (steps | {"7\n": "exit code 7"}).items():
            terminal.press(keys)
            terminal.wait_for(text)
    assert store.read(home.context).named("w", "claude-code")


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("filled", [False, True], ids=["empty", "filled"])
def test_snapshots(home, snap_compare, monkeypatch, size, filled):
    numbers = itertools.count(0x3FA91C07)
    monkeypatch.setattr("secrets.token_hex", lambda _: f"{next(numbers):x}")
    if filled:
        for client in ("claude", "codex"):
            managing.add_account(home.context, client, "work")
        managing.create_sandbox(home.context, "client project", sessions="isolated")
        managing.change_variables(home.context, "client project", {"TRACKER_TOKEN": "hush"})
        home.context = within(home.context, "claude", "work")

    async def drive(pilot):
        await settle(pilot)
        await walk(pilot, ("4 end", "TRACKER_TOKEN" if filled else "Add one"))
        await settle(pilot)

    assert snap_compare(OrreryApp(home.context, home.workspace), terminal_size=size, run_before=drive)
