"""Delegation, the council and drafting, on the real hosts."""

import json

import pytest

from tests.real_hosts.test_runs import WORK, Stage
from tests.rig import Call, ClaudeCode, Codex, Fail, Gemini, Say, Shell, Write, recall
from tests.runs.shop import SHIP, open_shop, spec_file
from tests.setup.helpers import flags
from tests.support import BIN

GPT, CLAUDE, GEMINI = "gpt-5.6-sol", "claude-opus-5-6", "gemini-2.5-pro"
TOPICS = "Which store?; Cache it?; Rename it?"


@pytest.fixture
def home(tmp_path):
    return open_shop(tmp_path)


def stage_of(home, guests):
    """Gives a function that runs `orrery` with these hosts on PATH, each playing its models."""
    host = Codex(home.path, home.workspace)
    for driver, models in guests.items():
        host.invite(host if driver is Codex else driver(home.path, home.workspace), *models)

    def orrery(script, *arguments):
        return host.run_command(script, [BIN / "orrery", *arguments], env={"ORRERY_HOME": str(home.context.state)})

    return orrery


def vote(reasoning, *choices, **options):
    lines = (f"POSITION {number}: {choice} | Because {choice}." for number, choice in enumerate(choices, 1))
    return Say("\n".join([reasoning, *lines]), **options)


@pytest.mark.parametrize(("driver", "model"), [(Codex, GPT), (ClaudeCode, CLAUDE)], ids=["codex", "claude-code"])
def test_a_delegate_is_read_only_unless_asked_and_keeps_its_named_session(home, driver, model):
    orrery = stage_of(home, {driver: [model]})
    steps = [Write("a.txt", "a\n"), Say("The first answer.")]
    first = orrery({model: steps}, "delegate", "--model", model, "--effort", "high", "--name", "a b", "Look.")
    assert (first.code, first.stdout, (home.workspace / "a.txt").exists()) == (0, "The first answer.\n", False)
    assert f"{driver.client} ran {model} · high (proven" in first.stderr
    second = orrery({model: steps}, "delegate", "--resume", "a b", "--write", "--json", "Now do it.")
    assert (json.loads(second.stdout)["status"], (home.workspace / "a.txt").exists()) == ("proven", True)
    assert ("a.txt" in second.stderr, "Look." in json.dumps(second.wire[-1].body)) == (True, True)
    assert "keeps its host, model and effort" in home.run("delegate", "--name", "a b", "--model", "other", "x").stderr
    assert [(lane.role, lane.status) for lane in home.listing().lanes] == [("delegate", "proven")]
    assert list((home.context.state / "jobs").iterdir()) == []


def test_a_delegate_reports_what_really_ran_and_cannot_delegate_again(home):
    orrery = stage_of(home, {Codex: [GPT]})
    done = orrery(
        {GPT: [Shell(f"{BIN}/orrery delegate again"), Say("Hm.", served_as="cheap")]}, "delegate", "--model", GPT, "Go."
    )
    assert (done.code, "ran cheap" in done.stderr, "(mismatch" in done.stderr) == (1, True, True), done.stderr
    assert "cannot use Orrery to go further" in done.wire[-1].tool_results[-1]
    unpinned = json.loads(orrery({}, "delegate", "--json", "Go.").stdout)
    assert (unpinned["state"], unpinned["status"], unpinned["ran"].startswith("gpt-")) == ("done", "unpinned", True)


def test_an_alias_goes_to_the_host_that_knows_it_for_one(home):
    refused = stage_of(home, {Codex: [GPT], ClaudeCode: [CLAUDE]})({}, "delegate", "--model", "opus", "Go.")
    assert (refused.code, "claude-code: opus is an alias" in refused.stderr, refused.wire) == (2, True, [])


def test_a_stopped_delegate_is_no_longer_working(home):
    host = Codex(home.path, home.workspace)
    host.invite(host, GPT)
    command = ["timeout", "4", BIN / "orrery", "delegate", "--model", GPT, "Go."]
    done = host.run_command({GPT: [Say("Late.", delay=60)]}, command, env={"ORRERY_HOME": str(home.context.state)})
    assert ("cancelled" in done.stderr, [lane.ending for lane in home.listing().lanes]) == (True, ["aborted"])


def test_no_report_replaces_a_file_unasked(home):
    for command in (["magi", "Which?"], ["spec", "draft", "Add it."], ["memory", "export"]):
        assert "README.md exists. Add --force" in home.run(*command, "--output", "README.md").stderr


def test_a_role_and_a_delegate_run_under_the_account_that_they_name(home):
    orrery = stage_of(home, {Codex: [GPT, "gpt-5.6-terra"]})
    install = ["install", *flags("codex"), "--advisor-account", "work", "--yes"]
    assert "No codex account is named 'work'" in home.run(*install).stderr
    orrery({}, "account", "add", "work", "--client", "codex", "--no-login")
    assert home.run(*install).returncode == 0
    whose = [Shell("echo home=$CODEX_HOME"), Say(SHIP)]
    for arguments in (["spec", "run", spec_file(home), "--yes"], ["delegate", "-a", "work", "--model", GPT, "Go."]):
        done = orrery({"gpt-5.6-terra": WORK, GPT: whose}, *arguments)
        assert (done.code, "under the account work" in done.stderr) == (0, True), done.stderr
        assert f"home={home.context.state}/accounts" in done.requests_of(GPT)[-1].tool_results[-1]


def test_a_council_counts_votes_and_its_report_becomes_an_accepted_run(home):
    orrery, report = stage_of(home, {Codex: [GPT, "gpt-5.6-terra"], ClaudeCode: [CLAUDE]}), home.path / "report.md"
    script = {
        GPT: [vote("Gpt thinks aloud.", "SQLite", "yes", "no"), vote("Still.", "SQLite", "yes", "no")],
        CLAUDE: [vote("Claude thinks aloud.", "Postgres", "no", "yes"), vote("Persuaded.", "**sqlite.**", "no")],
    }
    done = orrery(script, "magi", TOPICS, "--rounds", "2", "--output", report, "--json")
    assert [each["outcome"] for each in json.loads(done.stdout)["tally"]] == ["agreed", "disputed", "pending"], (
        done.stderr
    )
    heard = done.requests_of(CLAUDE)[-1].prompts[-1]
    assert ["Claude thinks aloud." in heard, "Because SQLite." in heard, "Gpt thinks aloud." in heard] == [
        True,
        True,
        False,
    ]
    assert "| `Which store?` | agreed | `SQLite` | `sqlite` |" in report.read_text()

    text, drafted = spec_file(home).read_text(), home.path / "drafted.md"
    drafts = [Say(text.replace("## Constraints", "## Other")), Say(f"Here it is:\n```markdown\n{text}```\nEnjoy.")]
    done = orrery({GPT: drafts}, "spec", "draft", report, "--output", drafted)
    assert (done.code, drafted.read_text(), "Which store?" in done.wire[0].prompts[-1]) == (0, text, True), done.stderr
    assert home.run("install", *flags("codex"), "--yes").returncode == 0
    done = orrery({"gpt-5.6-terra": WORK, GPT: [Say(SHIP)]}, "spec", "run", drafted, "--yes", "--json")
    assert json.loads(done.stdout)["state"] == "accepted"


@pytest.mark.npm_host
@pytest.mark.parametrize(
    ("claude", "outcomes", "fault"),
    [
        (vote("", "SQLite", "no", "maybe"), ["agreed", "majority", "disputed"], None),
        (Fail(500), ["agreed", "agreed", "disputed"], "failed"),
        (
            vote("", "Postgres", "no", "no", served_as="claude-haiku-5-5"),
            ["agreed", "agreed", "disputed"],
            "answered as",
        ),
    ],
    ids=["whole", "failed", "substituted"],
)
def test_a_three_vendor_council(home, claude, outcomes, fault):
    orrery = stage_of(home, {Codex: [GPT], ClaudeCode: [CLAUDE], Gemini: [GEMINI]})
    script = {
        GPT: [vote("", "SQLite", "yes", "no")] * 2,
        CLAUDE: [claude] * 2,
        GEMINI: [vote("", "SQLite", "yes", "yes")] * 2,
    }
    done = orrery(script, "magi", TOPICS, "--rounds", "2", "--json")
    result = json.loads(done.stdout)
    assert (done.code, [each["outcome"] for each in result["tally"]]) == (0, outcomes), done.stderr
    faults = [answer["fault"] for answer in result["answers"] if answer["fault"]]
    assert [fault in text for text in faults] == [True] * bool(fault)
    assert ("not counted" in home.run("magi", "--show", result["id"]).stdout) == bool(fault)


def test_a_chat_delegates_and_takes_a_draft_to_an_accepted_run(home):
    stage = Stage(home, ClaudeCode).set_up()
    stage.host.invite(stage.host, "claude-sonnet-5-6")
    stage.host.invite(Codex(home.path, home.workspace), GPT)
    latest = recall("runId[^0-9a-z]+([a-z][0-9a-f]{8})")

    def call(tool, **arguments):
        return Call(f"mcp__orrery__orrery_{tool}", arguments)

    wait = stage.call("get", latest, waitSeconds=40)
    steps = [
        call("delegate", prompt="Write.", client="codex", write=True),
        call("delegate", prompt="Look.", model=GPT),
        wait,
    ]
    steps += [
        call("spec", report="Add a total."),
        wait,
        call("spec_verify", spec=latest),
        call("spec_implement", spec=latest),
    ]
    steps += [
        stage.as_the_user("approvals grant --yes"),
        call("spec_implement", spec=latest),
        wait,
        call("spec_status", runId=latest),
    ]
    actors = {
        "claude-sonnet-5-6": WORK,
        GPT: [Say("Looks fine.")],
        "sol": [Say(spec_file(home).read_text()), Say(SHIP)],
    }
    run = stage.play(steps, **actors)
    assert stage.heard.count("needs a person's approval to start hosts that write") == 2
    for told in ('"answer":"Looks fine."', f"codex ran {GPT}", '"commands":["python3 -m unittest"]', 'Accepted"]'):
        assert told in stage.heard
    assert (run.state, list(run.contents)) == ("accepted", ["total.py"])
