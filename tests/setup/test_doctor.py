import json
import shutil
from datetime import UTC, datetime

import pytest
from msgspec import structs

from orrery_engine.core.ledger import ledger_path
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.connecting import plan_connect
from orrery_engine.setup.doctor import diagnose
from tests.setup.helpers import apply, here, install, tree
from tests.support import replace_in, write


def worries(home):
    before = tree(home)
    found = [finding for finding in diagnose(home.context, here(home)) if finding.level in ("problem", "warning")]
    assert all(finding.cure for finding in found)
    assert tree(home) == before
    return " ".join(finding.message for finding in found)


@pytest.mark.parametrize("client", ADAPTERS)
def test_a_clean_setup_raises_no_alarm(home, client):
    assert worries(home) == ""
    install(home, client, "user")
    apply(home, plan_connect, ADAPTERS[client], home.workspace)
    assert worries(home) == ""


@pytest.mark.parametrize(
    ("client", "path", "content", "expected"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            {"env": {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}},
            "beats every pinned model",
        ),
        (
            "claude-code",
            "shop/.claude/settings.local.json",
            {"env": {"CLAUDE_CODE_EFFORT_LEVEL": "low"}},
            "beats every pinned effort",
        ),
        ("claude-code", ".claude/settings.json", {"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}}, None),
        ("claude-code", ".claude/settings.json", {"availableModels": ["sonnet", "opus"]}, "lacks claude-fable-5-2"),
        ("claude-code", ".claude/settings.json", {"availableModels": ["sonnet", "opus", "fable"]}, None),
        (
            "claude-code",
            ".claude/settings.json",
            {"modelOverrides": {"claude-opus-5-6": "x"}},
            "modelOverrides replaces",
        ),
        ("claude-code", ".claude/settings.json", {"maxEffortLevel": "high"}, "caps orrery-high at high"),
        (
            "claude-code",
            "shop/.claude/agents/a/any.md",
            "---\nname: orrery-high\ndescription: d\n---\n",
            "also defines orrery-high",
        ),
        (
            "github-copilot",
            ".copilot/settings.json",
            {"subagents": {"agents": {"orrery-high": {"effortLevel": "low"}}}},
            "effortLevel is low",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            {"agents": {"overrides": {"orrery-high": {"modelConfig": {"model": "x"}}}}},
            "runs it on x",
        ),
        ("codex", ".codex/config.toml", "[agents]\nenabled = false", "spawns no role"),
        ("cursor", "shop/.cursor/agents/orrery-advisor.md", "Mine.", "also defines orrery-advisor"),
    ],
)
def test_what_beats_a_pin(home, client, path, content, expected):
    install(home, client, "user")
    write(home.path / path, content if isinstance(content, str) else json.dumps(content))
    assert expected in worries(home) if expected else worries(home) == ""


def test_a_variable_in_the_environment(home):
    install(home, "claude-code")
    done = home.run("doctor", CLAUDE_CODE_SUBAGENT_MODEL_FORCE="1")
    assert (done.returncode, "(the environment)" in done.stdout) == (1, True)
    assert home.run("doctor").returncode == 0


def test_an_untrusted_project(home):
    install(home)
    assert "not trusted" in worries(home)
    write(home.path / ".codex/config.toml", f'[projects."{home.workspace}"]\ntrust_level = "trusted"\n')
    assert worries(home) == ""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("claude-opus-5-6", "haiku", "it pins haiku · high, not claude-opus-5-6 · high"),
        ("name: orrery-advisor", "name: sol", "would not load it as orrery-advisor"),
        ("Grep, Glob", "Bash", "its tools is no longer"),
        ("tools:", "memory: project\ntools:", "its memory is no longer"),
    ],
)
def test_an_edited_role_file(home, old, new, expected):
    replace_in(install(home, "claude-code")["advisor"], old, new)
    assert expected in worries(home)


def test_dead_ends_come_with_their_remedy(home):
    install(home, "claude-code")["high"].unlink()
    assert [found.remedy for found in diagnose(home.context, here(home)) if found.level == "problem"] == ["repair"]
    home.workspace = home.workspace.rename(home.path / "moved")
    assert [found.remedy for found in diagnose(home.context, here(home)) if found.remedy] == ["adopt", "forget"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("bin/orrery", "gone/orrery", "which is not there"),
        ('ORRERY_HOME = "', 'ORRERY_HOME = "/other', "another state folder"),
        ("mcp_servers.orrery", "mcp_servers.renamed", "has lost Orrery's entry"),
        ("args =", 'default_tools_approval_mode = "approve"\nargs =', "auto-approves"),
    ],
)
def test_a_broken_registration(home, old, new, expected):
    apply(home, plan_connect, ADAPTERS["codex"], home.workspace)
    replace_in(home.path / ".codex/config.toml", old, new)
    assert expected in worries(home)


def test_run_time_is_kept_apart_from_the_disk(home):
    home.context = structs.replace(home.context, now=lambda: datetime(2020, 1, 1, tzinfo=UTC))
    install(home, "claude-code")

    def at_run_time():
        return [
            (found.level, found.message) for found in diagnose(home.context, here(home)) if found.seen == "at run time"
        ]

    assert at_run_time() == [("note", "Not seen since the install: orrery-routine, orrery-high, orrery-advisor.")]
    home.add("claude-code/faithful")
    assert ("ok", "orrery-routine last ran on claude-sonnet-5-6 · high (server-reported).") in at_run_time()
    shutil.rmtree(home.path / ".claude/projects")
    home.add("claude-code/fallback")
    assert at_run_time()[0][0] == "warning"


def test_a_damaged_ledger(home):
    write(ledger_path(home.context), "damage" * 500)
    assert worries(home) == "The ledger cannot be used."


@pytest.mark.parametrize(
    ("contract", "eligible"),
    [
        ([], list(ADAPTERS)),
        (["--require-effort"], ["codex", "claude-code", "github-copilot", "cursor"]),
        (
            ["--require-effort", "--minimum-readonly", "tool-allowlist", "--scope", "user"],
            ["codex", "claude-code", "github-copilot"],
        ),
        (["--minimum-readonly", "os-sandbox"], ["codex"]),
    ],
)
def test_plan(home, contract, eligible):
    hosts = json.loads(home.run("plan", *contract, "--json").stdout)
    assert [host["client"] for host in hosts if host["eligible"]] == eligible
    text = home.run("plan", *contract).stdout
    assert all(f"{host['client']}: {host['reasons'][0]}" in text for host in hosts if not host["eligible"])
