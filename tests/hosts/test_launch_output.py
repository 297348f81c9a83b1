"""What launchers make of a host's output, settings and logs, without starting it."""

import json

import pytest

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Observation, Turns
from orrery_engine.hosts.launcher import Launch, Rights, Sign
from orrery_engine.hosts.launchers import LAUNCHERS
from tests.rig.hosts.base import write_file


def read(host, event):
    return LAUNCHERS[host].read(json.dumps(event).encode())


def invocation(host, home):
    launch = Launch(model="m", effort=None, rights=Rights.WRITING, folder=str(home / "shop"), instructions="Work.")
    return LAUNCHERS[host].invocation(Context.inside(home), launch, home)


@pytest.mark.parametrize("host", LAUNCHERS)
def test_a_line_that_is_not_understood_tells_nothing(host):
    lines = [b"", b"Warning", b'"\xff"', b"[1]", b"[" * 100_000, b'{"type":"result","error":3,"stats":[]}']
    assert {LAUNCHERS[host].read(line) for line in lines} == {Sign()}


def test_progress_is_one_short_harmless_line():
    def progress(command):
        item = {"type": "command_execution", "command": f"/bin/bash -lc '{command}'"}
        return read("codex", {"type": "item.started", "item": item}).progress

    assert progress("cat > a <<E\nprivate\nE") == "shell cat > a <<E"
    assert progress("echo \x1b[2J") == "shell echo ␛[2J"
    assert len(progress("x" * 5000)) == 300


def test_a_warning_from_codex_is_no_error():
    assert read("codex", {"type": "item.completed", "item": {"type": "error", "message": "Deprecated."}}) == Sign()


@pytest.mark.parametrize(("tokens", "served"), [({"a": 0, "b": 9}, "b"), ({"a": 9, "helper": 9}, None)])
def test_gemini_names_the_served_model_only_when_one_answered(tokens, served):
    models = {name: {"total_tokens": count} for name, count in tokens.items()}
    assert read("gemini", {"type": "result", "status": "success", "stats": {"models": models}}).served == served


def test_codex_needs_the_variables_of_its_providers(tmp_path):
    provider = '[model_providers.own]\nenv_key = "OWN_KEY"\nenv_http_headers = {X-Team = "OWN_TEAM"}\n'
    write_file(tmp_path / ".codex/config.toml", provider)
    assert {"OWN_KEY", "OWN_TEAM", "HTTPS_PROXY"} <= set(LAUNCHERS["codex"].variables(Context.inside(tmp_path)))


def test_claude_code_keeps_the_login_and_the_denials_of_the_settings(tmp_path):
    users = {"env": {"ANTHROPIC_AUTH_TOKEN": "secret"}, "apiKeyHelper": "pass key", "permissions": {"allow": ["Bash"]}}
    write_file(tmp_path / ".claude/settings.json", json.dumps(users))
    write_file(tmp_path / "shop/.claude/settings.json", json.dumps({"permissions": {"deny": ["Read(.env)"]}}))

    assert invocation("claude-code", tmp_path).env["ANTHROPIC_AUTH_TOKEN"] == "secret"
    handed_over = json.loads((tmp_path / "settings.json").read_text())
    assert handed_over == {"apiKeyHelper": "pass key", "permissions": {"allow": [], "deny": ["Read(.env)"]}}


def test_copilot_is_not_launched_where_saved_approvals_let_it_write_around_its_folder(tmp_path):
    saved = {"tool_approvals": [{"kind": "write"}], "allowed_directories": [str(tmp_path)]}
    locations = {str(tmp_path / "shop"): saved}
    write_file(tmp_path / ".copilot/permissions-config.json", json.dumps({"locations": locations}))
    with pytest.raises(OrreryError, match="approval to write anywhere"):
        invocation("github-copilot", tmp_path)


@pytest.mark.parametrize(
    ("host", "limits", "isolation"),
    [
        ("codex", ["read-only"], "os-sandbox"),
        ("codex", ["read-only", "workspace-write"], "prompt-only"),
        ("codex", [], "prompt-only"),
        ("claude-code", ["Read, Grep, Glob"], "tool-allowlist"),
        ("claude-code", ["Read, Bash"], "prompt-only"),
        ("claude-code", ["all but Write, Read"], "prompt-only"),
        ("claude-code", ["Read", None], "prompt-only"),
        ("github-copilot", ["read, search"], "tool-allowlist"),
        ("github-copilot", ["all tools"], "prompt-only"),
        ("github-copilot", [], "prompt-only"),
    ],
)
def test_isolation_must_show_on_every_turn(host, limits, isolation):
    turns = tuple(Turns(1, "m", None, None, limit) for limit in limits)
    assert LAUNCHERS[host].isolation(Observation(host=host, id="a", log="", turns=turns)) == isolation


@pytest.mark.parametrize(
    ("seen", "isolation"),
    [
        ({"tool_calls": {"read_file": 1, "write_file": 1}, "refused_writes": ("a",)}, "tool-allowlist"),
        ({"role": "generalist"}, "prompt-only"),
        ({"writes": ("a",)}, "prompt-only"),
        ({"unconfined_commands": 1}, "prompt-only"),
        ({"tool_calls": {"mcp_db_drop": 1}}, "prompt-only"),
    ],
)
def test_isolation_on_gemini_rests_on_the_role_and_what_it_did(seen, isolation):
    reviewer = Observation(host="gemini", id="a", log="", **{"role": "orrery-advisor"} | seen)
    assert LAUNCHERS["gemini"].isolation(reviewer) == isolation
