import json
import os
import shutil
import time
from pathlib import Path

import pytest

import orrery_engine.demo
from orrery_engine.evidence.index.store import index_path
from orrery_tui.actions import DASHBOARD, MOVE
from orrery_tui.app import OrreryApp
from tests.benchmarks.history import build_crowd, write_worker
from tests.support import BIN, replace_in, retitle, write
from tests.terminal import Terminal
from tests.tui.driving import dashboard_of, press, running, screen_text, see, tell_story, until


def titles(pilot):
    return [lane.title for lane in dashboard_of(pilot.app).lanes.list.page.lanes]


def selected(pilot):
    return dashboard_of(pilot.app).lanes.list.selected.title


async def test_a_lane_that_goes_wrong_is_announced_once_and_history_is_not(home):
    home.add("codex/model-substituted", pinned=True)
    async with running(home) as pilot:
        home.add("claude-code/fallback", pinned=True)
        await until(pilot, lambda: pilot.app._notifications)
        home.add("github-copilot/failed-404", pinned=True)
        await until(pilot, lambda: len(pilot.app._notifications) > 1)
        first, second = [note.message for note in pilot.app._notifications]
        assert "ran claude-sonnet-5-5 from turn 2" in first
        assert second.startswith("failed: 404")


async def test_filters_and_search(home):
    tell_story(home)
    async with running(home) as pilot:
        await press(pilot, "s")
        assert titles(pilot) == ["Paginate the orders API"]
        await press(pilot, "escape", "b")
        assert titles(pilot) == ["fix_key_rotation", "rotate_signing_keys"]
        await press(pilot, "slash", *"sign", "enter")
        assert titles(pilot) == ["rotate_signing_keys"]
        await press(pilot, "h", "h")
        await see(pilot, "No lane fits", "Astra · claude-code · “sign”")
        await press(pilot, "escape", "w")
        assert len(titles(pilot)) == 8


async def test_sol_pane_shows_the_review_that_followed_the_lane(home):
    tell_story(home)
    async with running(home) as pilot:
        await press(pilot, "j", "j", "j")
        assert selected(pilot) == "rotate_signing_keys"
        await see(pilot, "Sol · next in this chat", "▲ fix-first  review_key_rotation", "keys.py:")
        await press(pilot, "j")
        await see(pilot, "The latest review, not of this lane")


async def test_a_voided_verdict_is_not_shown_as_one(home):
    home.add("codex/advisor-wrote", pinned=True)
    async with running(home) as pilot:
        await see(pilot, "No verdict counts: the reviewer wrote")
        assert "✓ ship" not in screen_text(pilot.app)


async def test_the_mouse(home):
    tell_story(home)
    async with running(home) as pilot:
        await pilot.click("LaneList", offset=(20, 3))
        assert selected(pilot) == "review_key_rotation"
        await pilot.double_click("LaneList", offset=(20, 5))
        await see(pilot, "Terra · Paginate the orders API", "Its report")
        await pilot.click(offset=(0, 0))
        await pilot.click("#terra", offset=(3, 1))
        await until(pilot, lambda: titles(pilot) == ["Paginate the orders API", "add_cart_total"])


async def test_a_long_list_is_paged_and_the_cursor_keeps_its_lane(home):
    build_crowd(home.path, 1000)
    async with running(home, everywhere=True) as pilot:
        await press(pilot, "G")
        await see(pilot, "1,000 of 1,000", "job_0 ")
        assert (selected(pilot), len(titles(pilot)) < 400) == ("job_0", True)
        await press(pilot, "pageup")
        before = selected(pilot)
        write_worker(home.path, "newcomer", "2027-01-01T00:00:00Z")
        await see(pilot, "of 1,001")
        assert selected(pilot) == before
        await press(pilot, "g")
        assert selected(pilot) == "newcomer"


async def test_an_empty_workspace_offers_the_others(home):
    build_crowd(home.path, 3)
    async with running(home) as pilot:
        await see(pilot, "No subagent has run in ~/shop yet", "3 lanes in other workspaces")
        await press(pilot, "a")
        await see(pilot, "all workspaces", "job_2")


async def test_the_demo_runs_through_the_real_readers_and_leaves_nothing(home, monkeypatch):
    monkeypatch.setattr(orrery_engine.demo, "SECONDS_PER_STEP", 0)
    monkeypatch.setattr(orrery_engine.demo, "SECONDS_BETWEEN_SCENES", 0)
    async with running(home) as pilot:
        await press(pilot, "D")
        await see(pilot, "DEMO", "1 mismatch", "7 proven", "▲ fix-first", "✓ ship")
        await press(pilot, "2")
        await see(pilot, "✗ stopped", "Rotate the signing keys  ", "1 of 3")
        stage = dashboard_of(pilot.app).context.home
        await press(pilot, "D")
        await see(pilot, "No subagent has run")
        await until(pilot, lambda: not stage.exists())
    assert home.listing().lanes == []


async def test_a_failure_is_explained_and_can_be_retried(home):
    home.add("codex/faithful", pinned=True)
    write(home.context.state, "a file where the folder should be")
    async with running(home) as pilot:
        await see(pilot, "cannot follow the logs", "Try again")
        home.context.state.unlink()
        await press(pilot, "r")
        await see(pilot, "✓ proven")


async def test_it_outlives_a_damaged_or_deleted_index(home):
    home.add("codex/faithful", pinned=True)
    write(index_path(home.context), "damage" * 5000)
    async with running(home) as pilot:
        await see(pilot, "1 proven")
        shutil.rmtree(home.context.state)
        home.add("claude-code/faithful", pinned=True)
        await see(pilot, "2 proven")


async def test_accepting_a_servers_name_needs_a_yes(home):
    worker = home.add("claude-code/served-other-model", pinned=True)
    async with running(home) as pilot:
        await press(pilot, "A", "enter", "n")
        assert home.prove(worker).status == "mismatch"
        await press(pilot, "A", "y")
        await see(pilot, "1 proven")


async def test_text_from_logs_stays_text(home):
    hostile = json.dumps("[b]x[/] [@click=app.quit]\x1b[2J")[1:-1]
    async with running(home, size=(200, 60)) as pilot:
        worker = home.add("claude-code/advisor-ship", pinned=True)
        retitle(worker, json.loads(f'"{hostile}"'))
        replace_in(worker.log, "VERDICT: ship", f"VERDICT: ship\\n{hostile}")
        replace_in(worker.log, worker.pin.model, hostile)
        await until(pilot, lambda: pilot.app._notifications)
        for keys, at_least in (((), 6), (("enter",), 3)):
            await press(pilot, *keys)
            assert screen_text(pilot.app).count("[b]x[/] [@click=app.quit]␛[2J") >= at_least
            assert "\x1b" not in screen_text(pilot.app)


async def test_help_and_palette_offer_every_action(home):
    tell_story(home)
    async with running(home, size=(200, 110)) as pilot:
        offered = {command.title for command in pilot.app.get_system_commands(pilot.app.screen)}
        assert offered >= {action.title for action in DASHBOARD} - {"Command palette"}
        await press(pilot, "question_mark")
        await see(pilot, *(action.title for action in (*MOVE, *DASHBOARD)))
        await press(pilot, "escape", "ctrl+p", *"by status")
        await see(pilot, "Each status in turn")
        await press(pilot, "enter")
        await see(pilot, "Lanes · mismatch")


@pytest.mark.parametrize("size", [(80, 24), (30, 8)])
@pytest.mark.parametrize("with_lanes", [False, True])
async def test_every_key_is_safe_in_any_state(home, size, with_lanes):
    if with_lanes:
        tell_story(home)
    keys = [action.keys.split(",")[0] for action in (*MOVE, *DASHBOARD) if action.keys not in ("q", "D", "r")]
    async with OrreryApp(home.context, home.workspace).run_test(size=size) as pilot:
        for key in keys:
            await pilot.press(key, "escape")
        assert pilot.app.screen is dashboard_of(pilot.app)
        assert pilot.app.return_code is None


async def test_the_theme_is_remembered(home):
    async with running(home) as pilot:
        await press(pilot, "T")
    assert OrreryApp(home.context, home.workspace).theme == "orrery-light"


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="finds the follower through /proc")
@pytest.mark.parametrize("ending", ["q", "terminate", "kill"])
def test_in_a_terminal_it_leaves_no_process_behind(home, ending):
    home.add("codex/faithful", pinned=True)
    write(home.workspace / "msgspec.py", "raise SystemExit('the project was on the import path')")
    with Terminal([BIN / "orrery-tui"], home.context.child_env(), (80, 24), cwd=home.workspace) as terminal:
        terminal.wait_for("1 proven")
        pid = terminal.process.pid
        [follower] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        terminal.press("q") if ending == "q" else getattr(terminal.process, ending)()
        assert terminal.wait_for_exit() == (-9 if ending == "kill" else 0)
    assert ending == "kill" or terminal.output.count(b"\x1b[?1049l") == 1
    for _ in range(100):
        if not os.path.exists(f"/proc/{follower}/cwd"):
            break
        time.sleep(0.1)
    assert not os.path.exists(f"/proc/{follower}/cwd")
