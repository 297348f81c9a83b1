"""Eight MCP servers, two dashboards and the command line on one state folder."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from orrery_engine.runs import store
from orrery_engine.setup import store as setups
from tests.rpc import server_in
from tests.runs.parent import Parent
from tests.runs.shop import SPEC, open_shop
from tests.setup.helpers import suggested
from tests.support import BIN
from tests.terminal import Terminal

SERVERS, CALLS_EACH, COMMANDS = 8, 1250, 10
CALLS_PER_RUN, CALLS_PER_SAVE = 125, 10


def test_ten_thousand_operations_lose_nothing(tmp_path):
    home = open_shop(tmp_path)
    Parent(home)

    def chat(number):
        workspace = shutil.copytree(home.workspace, home.path / f"project{number}")
        saved = {}
        with server_in(home, workspace) as call:
            for count in range(CALLS_EACH):
                if count % CALLS_PER_RUN == 0:
                    run_id = call("open_run", lane="routine", reason="r", spec=SPEC, client="codex")["runId"]
                elif count % CALLS_PER_RUN == CALLS_PER_RUN - 1:
                    assert call("stop_run", runId=run_id, reason=f"{number} {count}")["state"] == "stopped"
                elif count % CALLS_PER_SAVE == 0:
                    roles = suggested("gemini") | {"high": {"model": f"gemini-{number}-{count}"}}
                    saved = call("save_preferences", client="gemini", scope="project", roles=roles)["preferences"]
                elif saved and count % 2:
                    assert call("get_preferences", client="gemini") == saved
                else:
                    assert call("orrery_spec_status", runId=run_id)["state"] == "implement"

    def command_line():
        for count in range(COMMANDS):
            assert home.run("approvals", "grant", "--check", f"check {count}", "--yes").stderr == ""

    with ExitStack() as stack, ThreadPoolExecutor(SERVERS + 1) as pool:
        dashboards = [
            stack.enter_context(Terminal([BIN / "orrery-tui", "--all"], home.context.child_env())) for _ in "12"
        ]
        for dashboard in dashboards:
            dashboard.wait_for("No subagent", 60)
            dashboard.press("2")
            dashboard.wait_for("No run yet")
        work = [pool.submit(command_line), *(pool.submit(chat, number) for number in range(SERVERS))]
        while not all(each.done() for each in work):
            for dashboard in dashboards:
                dashboard.drain(0.2)
        for each in work:
            each.result()
        runs = SERVERS * CALLS_EACH // CALLS_PER_RUN
        for dashboard in dashboards:
            dashboard.press("G")
            dashboard.wait_for(f"{runs} of {runs}")
            assert ("ledger" in dashboard.text, "locked" in dashboard.text) == (False, False)
    assert len({run.setback for run in store.latest(home.context, None, 1000)}) == runs
    assert len(json.loads(home.run("approvals", "list", "--json").stdout)) == COMMANDS
    assert len(setups.profiles(home.context, setups.Wanted(home.path / "project0", "gemini"))) == 1
