"""The real hosts spawn workers against a scripted model while the dashboard is open."""

import asyncio
from types import SimpleNamespace

import pytest

from orrery_engine.core.context import Context
from tests.rig import ClaudeCode, Codex, Copilot, Delegate, Gemini, Say, Write, make_home
from tests.tui.driving import dashboard_of, running, screen_text, see, until


def codex(home, workspace):
    """The role beats a spawn call's model, so the worker's way round its pin is to pass the work on."""
    host = Codex(home, workspace)
    host.add_role("orrery_high", "gpt-6-astra", "xhigh")
    script = {
        "parent": [Delegate("orrery_high", "good", "codex_good"), Delegate("orrery_high", "bad", "codex_bad")],
        "good": [Write("a.txt", "a\n"), Say("Done.")],
        "bad": [Delegate(None, "cheap", "helper", model="gpt-5.6-luna")],
    }
    return host, script, "gpt-6-astra", "cheap"


def by_the_parents_argument(driver, pinned, passed):
    def scene(home, workspace):
        host = driver(home, workspace)
        host.add_role("orrery-routine", pinned, "high")
        good = Delegate("orrery-routine", "good", f"{host.client}_good")
        bad = Delegate("orrery-routine", "bad", f"{host.client}_bad", model=passed)
        return host, {"parent": [good, bad], "good": [Write("b.txt", "b\n"), Say("Done.")]}, pinned, "bad"

    return scene


claude_code = by_the_parents_argument(ClaudeCode, "claude-sonnet-5-6", "haiku")
copilot = by_the_parents_argument(Copilot, "gpt-5.4", "gpt-4.1")


def gemini(home, workspace):
    host = Gemini(home, workspace)
    host.add_role("orrery-high", "gemini-2.5-pro")
    host.add_role("my-agent", "gemini-3.5-flash")  # The host rewrites this id.
    script = {"parent": [Delegate("orrery-high", "good"), Delegate("my-agent", "bad")], "good": [Say("Done.")]}
    return host, script | {"bad": [Say("Done.")]}, "gemini-2.5-pro", "bad"


@pytest.mark.parametrize(
    "scenes",
    [(codex, claude_code), pytest.param((copilot, gemini), marks=pytest.mark.npm_host)],
    ids=["codex-and-claude-code", "copilot-and-gemini"],
)
async def test_faithful_and_substituted_workers_turn_up(tmp_path, scenes):
    home, workspace = make_home(tmp_path)
    async with running(SimpleNamespace(context=Context.inside(home), workspace=workspace), (200, 60)) as pilot:
        await see(pilot, "No subagent has run")
        for count, scene in enumerate(scenes, 1):
            host, script, pinned, substitute = scene(home, workspace)
            result = await asyncio.to_thread(host.run, script, *host.allow_writes)
            assert {request.model for request in result.requests_of("good")} == {pinned}
            [really_ran] = {request.model for request in result.requests_of(substitute)}
            assert really_ran != pinned

            await see(pilot, f"✓ {count} proven", f"✗ {count} mismatch", f"ran {really_ran}")
            await until(pilot, lambda: not dashboard_of(pilot.app).overview.summary.working)
            lanes = [
                lane for lane in dashboard_of(pilot.app).lanes.list.page.lanes if lane.host == host.client and lane.role
            ]
            assert [(lane.status, lane.observed) for lane in lanes] == [("mismatch", really_ran), ("proven", None)]
            assert all((lane.title or "") in screen_text(pilot.app) for lane in lanes)


async def test_a_worker_shows_as_working_until_it_ends(tmp_path):
    home, workspace = make_home(tmp_path)
    host = Codex(home, workspace)
    host.add_role("orrery_advisor", "gpt-5.6-sol", "high")
    script = {"parent": [Delegate("orrery_advisor")], "worker": [Say("**Verdict:** rethink\n\nWrong layer.", delay=4)]}
    async with running(SimpleNamespace(context=Context.inside(home), workspace=workspace)) as pilot:
        run = asyncio.create_task(asyncio.to_thread(host.run, script))
        await see(pilot, "● 1 working")
        await see(pilot, "■ rethink", "Wrong layer.")
        assert (await run).code == 0
