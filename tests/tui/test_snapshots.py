"""Every screen state, at the smallest and at a large size. `make snapshots` redraws them."""

import asyncio

import pytest

import orrery_engine.demo
import orrery_tui.live
from orrery_engine.evidence.pulse import Pulse
from orrery_tui.app import OrreryApp
from tests.support import append, replace_in
from tests.tui.driving import press, see, settle, tell_story, until

each_size = pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])


@pytest.fixture
def compare(snap_compare, home):
    def compare(size, *keys, then=None, **options):
        async def drive(pilot):
            if then is None or keys:
                await settle(pilot)
                await press(pilot, *keys)
            if then:
                await then(pilot)

        return snap_compare(OrreryApp(home.context, home.workspace, **options), terminal_size=size, run_before=drive)

    return compare


@each_size
@pytest.mark.parametrize(
    "keys",
    ["", "j j j j", "j j T", "j j j j enter", "question_mark", "t", "slash k e y", "s s"],
    ids=["working", "mismatch", "review_light", "lane", "help", "usage", "search", "nothing_fits"],
)
def test_story(home, compare, size, keys):
    tell_story(home, steps_left=12)
    assert compare(size, *keys.split())


@each_size
@pytest.mark.parametrize(
    ("keys", "text"),
    [("2 j", "Rotation works"), ("3", "round 2 of 2"), ("C", "Connect · Host")],
    ids=["runs", "council", "connect"],
)
def test_the_rest_of_the_story(home, compare, size, keys, text):
    tell_story(home, steps_left=12)
    assert compare(size, *keys.split(), then=lambda pilot: see(pilot, text))


@each_size
def test_no_colour(home, compare, size, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    tell_story(home, steps_left=12)
    assert compare(size, *"jjjj")


@each_size
@pytest.mark.parametrize("keys", ["G", "p"], ids=["lane", "list"])
def test_unreadable(home, compare, size, keys):
    tell_story(home)
    append(min((home.path / ".codex/sessions").rglob("*.jsonl")), "{broken\n")
    assert compare(size, keys)


@each_size
def test_accepting_a_name(home, compare, size):
    tell_story(home)
    log = next((home.path / ".claude").rglob("*.jsonl"))
    replace_in(log, '"requestedModel":"claude-sonnet-5-5"', '"requestedModel":"claude-sonnet-5-6"')
    assert compare(size, *"jjjjA", then=lambda pilot: see(pilot, "Say yes only"))


@each_size
def test_empty(home, compare, size):
    (home.path / ".codex").mkdir()
    assert compare(size)


@each_size
def test_demo(compare, size, monkeypatch):
    monkeypatch.setattr(orrery_engine.demo, "SECONDS_PER_STEP", 3600)
    assert compare(size, demo=True)


@each_size
@pytest.mark.parametrize(
    ("pulse", "text"),
    [
        (Pulse(logs_read=820, logs_to_read=2000), "820 of"),
        (Pulse(failure="~/.local/share/orrery: No space left on device. Check the free space."), "No space"),
    ],
    ids=["loading", "failed"],
)
def test_before_any_lane(compare, size, pulse, text, monkeypatch):
    async def held_at_that_pulse(*_):
        yield pulse
        await asyncio.Event().wait()

    monkeypatch.setattr(orrery_tui.live, "pulses", held_at_that_pulse)
    assert compare(size, then=lambda pilot: see(pilot, text, "quit"))


@each_size
def test_palette(home, compare, size):
    async def filtered(pilot):
        pilot.app.screen.query_one("Input").cursor_blink = False
        await pilot.press(*"filter by")
        await until(pilot, lambda: pilot.app.screen.query_one("CommandList").option_count == 4)
        await until(pilot, lambda: not pilot.app.screen._show_busy)

    tell_story(home)
    assert compare(size, "ctrl+p", then=filtered)
