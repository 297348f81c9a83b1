"""The tools for runs through the official SDK's client: what a person is asked, and what no tool takes."""

import asyncio
import time

import pytest
from mcp_types import ElicitResult

from orrery_engine.setup.surface import current_surface
from tests.mcp.test_server import chat_in
from tests.runs.parent import Parent
from tests.runs.shop import GOOD, SHIP, SPEC, open_shop
from tests.support import write

YES, NO = ElicitResult(action="accept", content={"yes": True}), ElicitResult(action="decline")
UNTHINKING = ElicitResult(action="accept", content={})


@pytest.fixture
def parent(tmp_path):
    return Parent(open_shop(tmp_path))


async def open_and_work(chat, parent, **spec):
    opened = await chat.call("open_run", lane="routine", reason="One function.", spec=SPEC | spec)
    parent.id = opened["runId"]
    assert (opened["roleId"], f"orrery:{parent.id}_work" in opened["packet"]) == ("orrery_routine", True)
    parent.agent("routine", {"total.py": GOOD})
    await chat.call("prove_run", runId=parent.id)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_person_approves_and_claims_in_the_hosts_prompt(parent, mode):
    answers, asked = [NO, UNTHINKING, YES, NO, YES], []

    async def person(_, params):
        asked.append(params.message)
        return answers.pop(0)

    async with chat_in(parent.home, mode, elicitation_callback=person) as chat:
        await open_and_work(chat, parent)
        write(parent.workspace / "mine.txt", "x")
        for _ in range(2):
            assert "needs a person's approval" in await chat.refusal("verify_run", runId=parent.id)
        assert (await chat.call("verify_run", runId=parent.id))["unclaimed"] == ["mine.txt"]
        verified = await chat.call("verify_run", runId=parent.id)
        assert (verified["roleId"], "+def total" in verified["packet"]) == ("orrery_advisor", True)
        parent.agent("advisor", says=SHIP)
        await chat.call("review_run", runId=parent.id, kind="final")
        await chat.call("accept_run", runId=parent.id)
        assert set((await chat.call("get_run"))["gates"].values()) == {"passed"}
    assert ["may agents run `python3 -m unittest`" in text for text in asked] == [True] * 3 + [False] * 2


async def test_a_job_outlives_the_server_and_a_wait_does_not_block_stopping(parent):
    parent.home.run("approvals", "grant", "--check", "sleep 100", "--yes")
    async with chat_in(parent.home) as chat:
        await open_and_work(chat, parent, verification=["sleep 100"])
        call = asyncio.create_task(chat.call("verify_run", runId=parent.id))
        while "jobId" not in await chat.call("get_run", runId=parent.id):
            await asyncio.sleep(0.1)
        call.cancel()
    async with chat_in(parent.home) as chat:
        assert "jobId" in await chat.call("get_run", runId=parent.id, waitSeconds=0.5)
        started = time.monotonic()
        waiting = chat.call("get_run", runId=parent.id, waitSeconds=10**9)
        await asyncio.gather(waiting, chat.call("stop_run", runId=parent.id, reason="Enough."))
        assert (parent.run.state, time.monotonic() - started < 35) == ("stopped", True)


def test_no_tool_takes_evidence_as_an_argument():
    taken = {
        name
        for tool in current_surface().tools
        if tool["name"].endswith("_run")
        for name in tool["inputSchema"]["properties"]
    }
    assert taken == {
        *("lane", "reason", "spec", "workspace", "client", "runId", "workerId"),
        *("kind", "corrections", "authorizePr", "waitSeconds"),
    }
