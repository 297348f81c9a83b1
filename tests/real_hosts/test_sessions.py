"""Sessions, phantom and the slash commands, on the real hosts."""

import json

import pytest

from orrery_engine.accounts.managing import add_account, create_sandbox
from orrery_engine.setup.surface import current_surface
from tests.rig import Call, ClaudeCode, Codex, Gemini, Say, Shell, make_home
from tests.rig.hosts.base import DUMMY_KEY
from tests.sessions.typist import RESTORED, at_a_terminal
from tests.support import BIN, Home, write

ORRERY = BIN / "orrery"
GEMINI = pytest.param(Gemini, marks=pytest.mark.npm_host)


@pytest.fixture
def home(tmp_path):
    return Home(make_home(tmp_path)[0])


def connected(home, driver):
    host = driver(home.path, home.workspace)
    host.invite(host, "parent")
    assert home.run("connect", host.client, "--yes").returncode == 0
    return host


def state(home):
    return {"ORRERY_HOME": str(home.context.state)}


def said(request):
    return "\n".join(request.prompts)


@pytest.fixture
def claude(home):
    """Past its first-run questions, with a second account that has a login of its own."""
    ready = {"hasCompletedOnboarding": True, "projects": {str(home.workspace): {"hasTrustDialogAccepted": True}}}
    write(home.path / ".claude.json", json.dumps(ready | {"customApiKeyResponses": {"approved": [DUMMY_KEY]}}))
    host = connected(home, ClaudeCode)
    host.work = add_account(home.context, host.client, "work").folder(home.context)
    write(host.work / ".claude.json", json.dumps(ready))
    write(host.work / "settings.json", json.dumps({"apiKeyHelper": f"echo {DUMMY_KEY}-at-work"}))
    return host


def test_phantom_continues_the_conversation_under_another_account(home, claude):
    where = Shell('echo "in ${CLAUDE_CONFIG_DIR:-origin} with ${ANTHROPIC_API_KEY:-no key}"')
    result = at_a_terminal(
        claude,
        {"parent": [Say("Noted well."), where, Say("Second answer."), where, Say("Third answer.")]},
        [ORRERY, "run", "claude", "Remember the plum.", *claude.allow_writes],
        ("", "Noted well"),
        ("/orrery:phantom $(nobody)", r"account is named '\$\(nobody\)'"),
        ("/orrery:phantom work", "(?s)Going on under account work.*Noted well"),
        ("Tell me more", "Second answer"),
        ("/orrery:phantom origin", "(?s)Going on under account origin.*Second answer"),
        ("And now?", "Third answer"),
        ("/exit", f"{RESTORED} 0"),
        env=state(home),
    )
    *_, last = requests = result.requests_of("parent")
    assert len(requests) == 5  # Switching asked no model, and did not repeat the first prompt.
    assert said(last).count("Remember the plum.") == 1
    assert [text.strip() for text in last.tool_results] == [f"in {claude.work} with no key", "in origin with dummy-key"]
    assert len(json.loads(home.run("sessions", "--json").stdout)) == 1


def test_a_refusal_is_shown_and_the_chat_returns_and_a_model_cannot_switch(home, claude):
    sandbox = create_sandbox(home.context, "apart", sessions="isolated")
    write(sandbox.tool_folder(home.context, claude.client) / ".claude.json", (home.path / ".claude.json").read_text())
    tries = [Shell(f"{ORRERY} phantom work"), Call("Skill", {"skill": "orrery:phantom", "args": "work"})]
    result = at_a_terminal(
        claude,
        {"parent": [*tries, Say("Noted well."), Say("Second answer.")]},
        [ORRERY, "run", "claude", "Remember the plum.", *claude.allow_writes],
        ("", "Noted well"),
        ("/orrery:phantom sandbox apart", "(?s)No conversation found.*did not take.*Press enter"),
        (" ", "Noted well"),
        ("Still here?", "Second answer"),
        ("/exit", f"{RESTORED} 0"),
        env=state(home),
    )
    last = result.requests_of("parent")[-1]
    assert "Remember the plum." in said(last)
    assert "Only a person can switch" in last.tool_results[0]
    assert "orrery:phantom" in last.tool_results[1]
    assert "Nothing was switched" not in json.dumps(last.body)  # The command's text was never loaded.
    assert "under account work" not in result.stdout


@pytest.mark.parametrize("driver", [Codex, GEMINI])
def test_the_other_hosts_are_listed_resumed_and_switched_from_a_second_terminal(home, driver):
    host = connected(home, driver)
    create_sandbox(home.context, "other")
    host.run({"parent": [Say("Noted well.")]}, prompt="Remember the plum.")
    [listed] = json.loads(home.run("sessions", "--json").stdout)
    assert (listed["host"], listed["title"]) == (host.client, "Remember the plum.")
    result = at_a_terminal(
        host,
        {"parent": [Say("Second answer.")] * 2},
        [ORRERY, "resume", "1", "--", "--model", host.model],
        ("", "Noted well"),
        ([ORRERY, "phantom", "sandbox", "other"], "(?s)Going on under sandbox other.*Noted well"),
        ("Tell me more", "Second answer"),
        ("/quit", f"{RESTORED} 0"),
        env=state(home) | {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
    )
    assert any("the plum." in said(each) and "Tell me more" in said(each) for each in result.wire)
    assert not list(home.path.rglob("app-server-daemon"))


@pytest.mark.parametrize("driver", [ClaudeCode, GEMINI])
def test_a_slash_command_reaches_the_model_with_its_words(home, driver):
    [request] = connected(home, driver).run({}, prompt="/orrery:magi tabs; $(spaces)").requests_of("parent")
    assert "The user's topics: tabs; $(spaces)" in said(request)


def test_claude_code_loads_every_command_from_the_plugin(home):
    home.run("connect", "--plugin", home.path / "market", "--yes")
    result = ClaudeCode(home.path, home.workspace).run({}, "--plugin-dir", home.path / "market/plugins/orrery")
    loaded = next(event["slash_commands"] for event in result.events if "slash_commands" in event)
    assert {f"orrery:{name}" for name in current_surface().commands()} <= set(loaded)
