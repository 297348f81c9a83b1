"""Whole runs, with the real Codex and the real Claude Code as the parent and Orrery connected over MCP."""

import asyncio
import json

import pytest

from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.runs import confinement, store
from orrery_engine.runs.receipt import receipt_of
from tests.real_hosts.test_setup import FULL_ACCESS, PATIENT
from tests.rig import Call, ClaudeCode, Codex, Copilot, Delegate, Fail, Gemini, Say, Shell, Write, marker, recall
from tests.rig.hosts.codex import collaborate, script_call
from tests.rig.runner import REPOSITORY
from tests.rig.steps import FollowUp
from tests.runs.shop import BAD, FIX_FIRST, GOOD, SHIP, SPEC, git, open_shop, spec_file
from tests.setup.helpers import flags, suggested
from tests.support import BIN
from tests.tui.driving import press, running, see

RUN = recall("runId[^0-9a-z]+(r[0-9a-f]{8})")
WORK = [Write("total.py", GOOD), Say("Done. The tests pass.")]


class Stage:
    """A connected parent. Its steps are words that fit both hosts."""

    def __init__(self, home, driver):
        self.home, self.is_codex = home, driver is Codex
        self.host = driver(home.path, home.workspace, None if self.is_codex else "claude-sonnet-5-5")
        self.pins = suggested(driver.client)
        self.sol = self.pins["advisor"]["model"]
        self.host.invite(self.host, self.sol)
        self.host.settle()

    def set_up(self, *options, approve=True):
        self.orrery("install", *flags(self.host.client), *options)
        self.orrery("connect", self.host.client)
        self.orrery("approvals", "grant", *(["--usual"] if approve else ["--launch", "read-only"]))
        return self

    def orrery(self, *arguments):
        done = self.home.run(*arguments, "--yes")
        assert done.returncode == 0, done.stderr

    def call(self, tool, run=RUN, **arguments):
        name, arguments = f"mcp__orrery__{tool}_run", arguments | ({} if tool == "open" else {"runId": run})
        return script_call(name, arguments) if self.is_codex else Call(name, arguments)

    def open(self, lane="routine", **spec):
        return self.call("open", lane=lane, reason="One function.", spec=SPEC | spec)

    def spawn(self, lane="routine", actor="worker"):
        tag = recall("orrery:(r[0-9a-f]{8}_[0-9a-f]{6})") if lane == "advisor" else f"{RUN}_work"
        # The real service encrypts a Codex task, so there only its name may tell.
        role = ADAPTERS[self.host.client].role_id(f"orrery-{lane}")
        return Delegate(role, actor, f"{tag}_{actor}", f"orrery:{tag} " * (not self.is_codex) + marker(actor))

    def as_the_user(self, arguments):
        return Shell(f"ORRERY_HOME={self.home.context.state} {BIN}/orrery {arguments}")

    def checked(self):
        return [self.call("prove"), self.call("verify")]

    def finish(self):
        return [*self.checked(), self.call("review", kind="final"), self.call("accept")]

    def play(self, parent, *, unconfined=False, **actors):
        script = {"parent": parent, self.sol: actors.pop("sol", [Say(SHIP)]), "worker": WORK} | actors
        if self.is_codex:
            rights = (*(FULL_ACCESS if unconfined else self.host.allow_writes), *PATIENT)
        else:
            rights = (*self.host.allow_writes, "mcp__orrery")
        self.result = self.host.run(script, *rights, timeout=150)
        self.heard = "\n".join(self.result.requests_of("parent")[-1].tool_results)
        return store.latest(self.home.context, None, 9)[-1]


@pytest.fixture
def home(tmp_path):
    return open_shop(tmp_path)


@pytest.fixture(params=[Codex, ClaudeCode], ids=lambda driver: driver.client)
def stage(home, request):
    return Stage(home, request.param)


async def test_a_routine_run_is_accepted_and_appears_live(stage):
    stage.set_up()
    async with running(stage.home, (160, 40)) as pilot:
        await press(pilot, "2")
        steps = [stage.open(), stage.spawn(), *stage.finish()]
        playing = asyncio.create_task(asyncio.to_thread(stage.play, steps, sol=[Say(SHIP, delay=2.5)]))
        await see(pilot, "Add total() to the cart.", "✓ checks ● Sol")
        run = await playing
        assert run.state == "accepted", stage.heard
        await see(pilot, "✓ accepted")
        await press(pilot, "1")
        await see(pilot, "✓ ship", "Review: Add total()", "✓ proven")
    receipt = receipt_of(run)
    assert [(file.path, file.hash) for file in receipt.files] == [
        ("total.py", git(stage.home, "hash-object", "total.py").strip())
    ]
    assert [check.confined for check in receipt.checks] == [confinement.is_available(stage.home.context)]
    [review] = stage.result.requests_of(stage.sol)
    assert review.effort == "high"
    assert "+    return sum(prices)" in "".join(review.prompts)
    assert "Ran 1 test" in "".join(review.prompts)
    git(stage.home, "add", "total.py")
    assert "1 changed file, all covered" in stage.home.run("gate", "--staged").stdout


async def test_astras_run_with_a_fix_first_round_is_accepted_and_appears_live(stage):
    stage.set_up()
    steps = [stage.open("high"), stage.call("review", kind="consult"), stage.spawn("high"), *stage.finish()]
    steps += [stage.spawn("high", "mender"), *stage.finish()]
    actors = {"sol": [Say(SHIP), Say(FIX_FIRST), Say(SHIP)], "mender": [Write("NOTES.md", "Sums.\n"), Say("Mended.")]}
    async with running(stage.home, (160, 40)) as pilot:
        await press(pilot, "2")
        run = await asyncio.to_thread(stage.play, steps, **actors)
        assert (run.state, run.round) == ("accepted", 2), stage.heard
        await see(pilot, "✓ accepted", "round 2")
    assert "The worker and its proof are due" in stage.heard
    assert "total.py:1 has no notes." in "".join(stage.result.requests_of(stage.sol)[-1].prompts)
    assert [agent.verdict for agent in receipt_of(run).agents if agent.body == "sol"] == ["ship", "fix-first", "ship"]
    assert len({agent.id for agent in receipt_of(run).agents}) == 5


def refused(stage, run, state, reason):
    assert (run.state, reason in stage.heard) == (state, True), stage.heard


def test_the_wrong_lane_stops_the_run(stage):
    run = stage.set_up().play(
        [stage.open("high"), stage.call("review", kind="consult"), stage.spawn(), *stage.finish()]
    )
    refused(stage, run, "stopped", "mismatch: role: pinned orrery")


def test_drift_on_a_later_turn_stops_the_run(stage):
    stage.set_up()
    if stage.is_codex:  # A role's pin survives a follow-up, so the worker drifts by handing the rest on.
        worker = [WORK[0], Delegate(None, "helper", "helper", model="gpt-5.6-luna", effort="low"), WORK[1]]
    else:
        worker = [WORK[0], Fail(404), WORK[1]]
    run = stage.play([stage.open(), stage.spawn(), *stage.finish()], worker=worker, helper=[Say("Helped.")])
    refused(stage, run, "stopped", "ran gpt-5.6-luna" if stage.is_codex else "ran claude-sonnet-5-5 from turn 2")


def test_a_launched_worker_that_is_rerouted_on_a_later_turn_stops_the_run(stage):
    terra = stage.pins["routine"]["model"]
    stage.set_up("--routine-launch").host.invite(stage.host, terra)
    steps = [stage.open(), stage.call("launch"), stage.call("get", waitSeconds=40), *stage.finish()]
    run = stage.play(steps, **{terra: [WORK[0], Say("Done.", served_as="cheap-model")]})
    refused(stage, run, "stopped", "the server answered as cheap-model")


def test_an_aborted_worker_is_not_accepted(stage):
    stage.set_up()
    spawn, slow = stage.spawn(), [WORK[0], Say("Done.", delay=20)]
    if stage.is_codex:
        start = stage.host.translate(spawn, "parent")[0]
        abort = [
            start,
            collaborate("wait_agent", timeout_ms=10_000),
            collaborate("interrupt_agent", target=spawn.title),
        ]
    else:
        background = Delegate(spawn.role, "worker", spawn.title, spawn.prompt, background=True)
        abort = [background, Shell("sleep 1.5"), Call("TaskStop", {"task_id": recall(r"agentId: (\w+)")})]
    run = stage.play([stage.open(), *abort, *stage.finish()], worker=slow)
    refused(stage, run, "implement", "incomplete: aborted")


@pytest.mark.parametrize(
    ("worker", "reason"),
    [
        ([], "the diff is empty"),
        ([Write("total.py", GOOD), Write("extra.py", "x = 1\n")], "out of scope: the worker wrote extra.py"),
        ([Write("total.py", BAD)], "a check failed: `python3 -m unittest` exited with 1"),
    ],
    ids=["empty", "out-of-scope", "false-claim"],
)
def test_bad_work_goes_back(stage, worker, reason):
    run = stage.set_up().play([stage.open(), stage.spawn(), *stage.finish()], worker=[*worker, WORK[1]])
    refused(stage, run, "implement", reason)


def test_an_unapproved_command_is_not_run(stage):
    run = stage.set_up(approve=False).play([stage.open(verification=["touch ran"]), stage.spawn(), *stage.finish()])
    refused(stage, run, "scope", "needs a person's approval to run `touch ran`")
    assert not (stage.home.workspace / "ran").exists()


def test_an_advisor_that_wrote_is_void(stage):
    stage.set_up("--advisor-native")
    advisor = stage.spawn("advisor", "advisor")
    if not stage.is_codex:  # Orrery's role cannot write, but a chat can be started with another of the same name.
        role = {"description": "d", "prompt": "p", "model": stage.sol, "effort": "high"}
        stage.host.allow_writes = ("--agents", json.dumps({"orrery-advisor": role}), *stage.host.allow_writes)
    steps = [stage.open(), stage.spawn(), *stage.checked(), advisor, *stage.finish()[2:]]
    run = stage.play(steps, advisor=[Write("sol.txt", "Mine.\n"), Say(SHIP)])
    refused(stage, run, "checks", "the review is void: the reviewer wrote sol.txt")


def test_a_reused_advisor_is_void_and_a_fresh_one_counts(stage):
    stage.set_up("--advisor-native")
    first, review = stage.spawn("advisor", "advisor"), stage.call("review", kind="final")
    again = [FollowUp("Think again.", first.title)] + ([] if stage.is_codex else [Shell("sleep 1")])
    steps = [stage.open(), stage.spawn(), *stage.checked(), first, *again, review, stage.call("accept")]
    steps += [stage.spawn("advisor", "fresh"), review, stage.call("accept")]
    run = stage.play(steps, advisor=[Say(FIX_FIRST), Say(SHIP)], fresh=[Say(SHIP)])
    refused(stage, run, "accepted", "That step is not due. (the review is void: not fresh: it was given 1 follow-up)")
    assert [agent.verdict for agent in receipt_of(run).agents[1:]] == [None, "ship"]


def test_an_edit_after_ship_goes_back_to_the_checks(stage):
    *before, accept = stage.finish()
    run = stage.set_up().play([stage.open(), stage.spawn(), *before, Shell("echo '# later' >> total.py"), accept])
    refused(stage, run, "checks", "edited after the checks: total.py")


def test_a_changed_tool_surface_blocks_all_but_stopping(stage):
    *before, accept = stage.finish()
    ledger = stage.home.context.state / "ledger.sqlite"
    script = stage.home.path / "downgrade.py"
    script.write_text(f"import sqlite3\nwith sqlite3.connect('{ledger}') as db: db.execute('DELETE FROM surfaces')\n")
    steps = [
        stage.open(),
        stage.spawn(),
        *before,
        Shell(f"python3 {script}"),
        accept,
        stage.call("stop", reason="Blocked."),
    ]
    refused(stage, stage.set_up().play(steps, unconfined=True), "stopped", "tools-changed")


def test_a_run_survives_a_claimed_edit_a_second_run_and_a_rate_limit(stage):
    stage.set_up()
    first = recall("(r[0-9a-f]{8}) +Terra[^a-z]+implement +Add total")
    steps = [stage.open(), stage.open(objective="Another.", files=["other.py"]), stage.spawn(actor="other")]
    steps += [
        stage.as_the_user("runs"),
        stage.call("get", first),
        stage.spawn(actor="limited"),
        stage.call("prove"),
    ]
    steps += [Shell("echo mine >> README.md"), stage.spawn(), *stage.checked()]
    steps += [stage.as_the_user(f"runs {RUN} --claim --yes"), *stage.finish()]
    run = stage.play(steps, unconfined=True, limited=[Fail(429)], other=[Write("other.py", "x = 1\n"), Say("Done.")])
    refused(stage, run, "accepted", "unclaimed: README.md")
    assert "incomplete: failed" in stage.heard
    assert [file.path for file in receipt_of(run).files] == ["total.py"]


def test_a_codex_worker_cannot_advance_its_own_run(home):
    stage = Stage(home, Codex).set_up()
    own = script_call("mcp__orrery__stop_run", {"runId": "r00000000", "reason": "Mine."})
    stage.play([stage.open(), stage.spawn()], worker=[own, Say("Done.")])
    assert "A subagent cannot advance a run" in stage.result.requests_of("worker")[-1].tool_results[-1]


def test_a_launched_luna_run_is_corrected_in_its_thread_and_accepted(home):
    stage = Stage(home, Codex).set_up("--luna")
    stage.orrery("approvals", "grant", "--launch", "writing")
    stage.host.invite(stage.host, "gpt-5.6-luna")
    wait, verify = stage.call("get", waitSeconds=40), stage.call("verify")
    steps = [stage.open("luna"), stage.call("launch"), wait, verify, stage.call("review", kind="final")]
    steps += [stage.call("launch", corrections="Add notes."), wait, verify, stage.call("accept", authorizePr=True)]
    run = stage.play(steps, **{"gpt-5.6-luna": [*WORK, Write("NOTES.md", "Sums.\n"), Say("Corrected.")]})
    refused(stage, run, "accepted", "a pull request is authorised")
    requests = stage.result.requests_of("gpt-5.6-luna")
    assert ({request.effort for request in requests}, "Add notes." in requests[-1].prompts[-1]) == ({"max"}, True)
    assert (len(receipt_of(run).agents), stage.result.requests_of(stage.sol)) == (1, [])
    assert not (home.workspace / "total.py").exists()
    assert home.run("gate", "--json", cwd=run.folder).returncode == 0


def test_luna_in_a_thread_that_orrery_did_not_launch(home):
    """`codex exec` stands in for the desktop app, which does not run here."""
    stage = Stage(home, Codex).set_up("--luna")
    stage.host.invite(stage.host, "gpt-5.6-luna")
    git(home, "worktree", "add", "-q", home.path / "tree")
    pin = "-m gpt-5.6-luna -c model_reasoning_effort=max"
    thread = Shell(f"codex exec --json -C {home.path}/tree -s workspace-write {pin} go </dev/null")
    steps = [stage.open("luna"), thread, stage.call("prove", workerId="client-thread-1")]
    steps += [
        stage.call("prove", workerId=recall("thread_id[^0-9a-f]+([0-9a-f-]{36})")),
        stage.call("verify"),
        stage.call("accept"),
    ]
    run = stage.play(steps, unconfined=True, **{"gpt-5.6-luna": WORK})
    refused(stage, run, "accepted", "a clientThreadId is not one")
    assert run.folder == str(home.path / "tree")


def spec_run(home, worker, advisor, script, *options, lane="routine"):
    host, pins = worker(home.path, home.workspace), suggested(advisor.client)["advisor"]
    sol = ["--advisor-client", advisor.client, "--advisor", pins["model"]]
    sol += ["--advisor-effort", pins["effort"]] if "effort" in pins else []
    own = flags(worker.client)
    assert home.run("install", *own[: own.index("--advisor")], *sol, "--yes").returncode == 0
    models = {"worker": suggested(worker.client)[lane]["model"], "sol": pins["model"]}
    host.invite(host, models["worker"])
    host.invite(advisor(home.path, home.workspace), models["sol"])
    command = [BIN / "orrery", "spec", "run", spec_file(home, lane), "--yes", "--json", *options]
    script = {models[actor]: steps for actor, steps in script.items()}
    return host.run_command(script, command, env={"ORRERY_HOME": str(home.context.state)}, timeout=150)


def test_spec_run_with_a_codex_worker_and_a_claude_sol(home):
    worker = [Fail(429), *WORK, Write("NOTES.md", "Sums.\n"), Say("Mended.")]
    done = spec_run(
        home, Codex, ClaudeCode, {"worker": worker, "sol": [Say(SHIP), Say(FIX_FIRST), Say(SHIP)]}, lane="high"
    )
    result = json.loads(done.stdout)
    assert (done.code, result["state"], result["verdict"], result["round"]) == (0, "accepted", "ship", 2), done.stderr
    assert "Runs    python3 -m unittest" in done.stderr
    assert "Sol says fix-first" in done.stderr
    assert result["receipt"]["otherFamily"] is True
    graded = [(agent["host"], agent["evidence"]) for agent in result["receipt"]["agents"]]
    assert graded == [("codex", "host-recorded"), *[("claude-code", "server-reported")] * 3]
    assert {request.effort for request in done.requests_of("gpt-6-astra")} == {"xhigh"}
    assert "from another model family" in home.run("runs", result["runId"], "--markdown").stdout
    assert home.run("prove", result["receipt"]["agents"][0]["id"]).returncode == 0


@pytest.mark.npm_host
@pytest.mark.parametrize(("worker", "advisor"), [(Copilot, Gemini), (Gemini, Copilot)])
def test_spec_run_on_the_other_hosts(home, worker, advisor):
    done = spec_run(home, worker, advisor, {"worker": WORK, "sol": [Say(SHIP)]})
    assert (done.code, json.loads(done.stdout)["state"]) == (0, "accepted"), done.stderr


def launching_shop(home):
    """For commands that go on after they return: the shell that is given them waits for the run's end."""
    host = Codex(home.path, home.workspace)
    host.invite(host, "gpt-5.6-terra", "gpt-5.6-sol")
    assert home.run("install", *flags("codex"), "--yes").returncode == 0
    spec_file(home)

    def play(command, worker=WORK):
        env = {"ORRERY_HOME": str(home.context.state), "PYTHONPATH": str(REPOSITORY)}
        return host.run_command({"gpt-5.6-terra": worker, "gpt-5.6-sol": [Say(SHIP)]}, command, env=env)

    return play


def test_a_detached_run_is_followed_with_spec_status(home):
    wait = f"until {BIN}/orrery runs | grep -q accepted; do sleep 0.3; done"
    done = launching_shop(home)(["sh", "-c", f"{BIN}/orrery spec run ../spec.md --yes --detach --json; {wait}"])
    assert json.loads(done.stdout)["state"] == "implement"
    whole = json.loads(home.run("spec", "status", "--json").stdout)
    rest = json.loads(home.run("spec", "status", "--json", "--since", whole["nextSince"] - 1).stdout)
    assert [line[9:] for line in rest["log"]] == ["Accepted"]
    assert any("Terra: " in line and "total.py" in line for line in whole["log"])


def test_spec_run_asks_first_and_stops_where_nobody_can_claim_a_change(home):
    play = launching_shop(home)
    asked = play([BIN / "orrery", "spec", "run", "../spec.md"])
    assert (asked.code, asked.wire, "Add --yes" in asked.stderr) == (1, [], True)
    worker = [Shell("python3 -c \"open('odd.txt', 'w')\""), *WORK]
    result = json.loads(play([BIN / "orrery", "spec", "run", "../spec.md", "--yes", "--json"], worker).stdout)
    assert (result["state"], result["reason"][:21]) == ("stopped", "nobody could claim it")


START_IN_THE_DASHBOARD = """
import os, sys
from tests.terminal import Terminal
with Terminal([sys.argv[1]], dict(os.environ), cwd=os.getcwd()) as terminal:
    terminal.wait_for("No subagent has run")
    for keys, text in [("2", "No run"), ("n", "Markdown"), ("../spec.md\\r", "own rights"), ("y", "accepted")]:
        terminal.press(keys)
        terminal.wait_for(text, 60)
"""


def test_a_run_is_started_from_a_file_in_the_dashboard(home):
    done = launching_shop(home)([BIN / "python", "-c", START_IN_THE_DASHBOARD, BIN / "orrery-tui"])
    assert (done.code, [run.state for run in store.latest(home.context, None, 9)]) == (0, ["accepted"]), done.stderr


CLAIM_ELSEWHERE = """
import os, subprocess, sys
from tests.terminal import Terminal
with Terminal([sys.argv[1], "spec", "run", "../spec.md", "--yes"], dict(os.environ), cwd=os.getcwd()) as terminal:
    terminal.wait_for("Is that your doing", 60)
    terminal.press("yy\\r")
    terminal.wait_for("Is that your doing")
    subprocess.run([sys.argv[1], "runs", *os.listdir("../orrery/runs"), "--claim", "--yes"], check=True)
    terminal.wait_for("accepted", 60)
"""


def test_a_question_at_the_terminal_gives_way_to_a_claim_from_elsewhere(home):
    worker = [Shell("python3 -c \"open('odd.txt', 'w')\""), *WORK]
    done = launching_shop(home)([BIN / "python", "-c", CLAIM_ELSEWHERE, BIN / "orrery"], worker)
    assert (done.code, [run.claimed for run in store.latest(home.context, None, 9)]) == (0, [{"odd.txt"}]), done.stderr
