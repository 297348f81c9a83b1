import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import ledger_path
from orrery_engine.hosts import guard_entry
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.connecting import plan_connect, plan_disconnect
from orrery_engine.setup.doctor import diagnose
from orrery_engine.setup.guarding import hooks_file, registered_guard
from orrery_engine.setup.installing import plan_install
from orrery_engine.setup.profile import Asker, RoleChoice
from tests.setup.helpers import apply, here, install, profile, tree
from tests.support import BIN, replace_in, write
from tests.terminal import Terminal

CLAUDE, SONNET, OPUS = "claude-code", "claude-sonnet-5-6", "claude-opus-5-6"
TERRA, ASTRA = "gpt-5.6-terra", "gpt-6-astra"
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit --key hunter2"}]}
WITH_HOOKS = {"model": "m", "hooks": {"Stop": [OWN_HOOK], "PreToolUse": [OWN_HOOK]}}
both_hosts = pytest.mark.parametrize("client", ["codex", CLAUDE])


def connect(home, client, guard=None):
    return apply(home, plan_connect, ADAPTERS[client], home.workspace, guard).plan


def disconnect(home, client):
    return apply(home, plan_disconnect, ADAPTERS[client], home.workspace).plan


def hooks_path(home, client):
    return hooks_file(home.context, ADAPTERS[client], ADAPTERS[client].guard)


def run_hook(home, client, payload, chat=None, **env):
    command, chat = guard_entry.hook_command(ADAPTERS[client].guard, ledger_path(home.context)), chat or home.workspace
    env |= {"HOME": str(home.path), "CLAUDE_PROJECT_DIR": str(chat)}
    return subprocess.run(command, shell=True, input=payload, env=env, cwd=chat, capture_output=True, text=True)


def denial(home, client, role="orrery-routine", *, command="make", effort=None, chat=None, **fields):
    call = {"agent_id": "a1", "agent_type": ADAPTERS[client].role_id(role), "cwd": str(home.workspace)}
    call |= {"tool_name": "Bash", "tool_input": {"command": command}} | (
        {"effort": {"level": effort}} if effort else {}
    )
    done = run_hook(home, client, json.dumps(call | fields), chat)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]


def log_begun(home, year):
    return str(write(home.path / f"{year}.jsonl", f'{{"timestamp":"{year}-01-01T00:00:00.000Z"}}\n'))


def install_in(home, year, *arguments, **models):
    home.context = structs.replace(home.context, now=lambda: datetime(year, 1, 1, tzinfo=UTC))
    return install(home, *arguments, **models)


def test_only_a_differing_model_or_effort_is_denied(home):
    install(home, CLAUDE, routine=f"{SONNET}[1m]")
    assert denial(home, CLAUDE, model=SONNET, effort="high") == denial(home, CLAUDE, model=f"{SONNET}[1m]") == ""
    assert f"runs on {OPUS}" in denial(home, CLAUDE, model=OPUS, effort="high")
    assert "runs at low" in denial(home, CLAUDE, model=SONNET, effort="low")


def test_any_effort_will_do_where_none_is_pinned(home):
    chosen = profile(home, CLAUDE)
    chosen = structs.replace(chosen, roles=structs.replace(chosen.roles, routine=RoleChoice(SONNET)))
    apply(home, plan_install, chosen, home.workspace, Asker.PERSON)
    assert denial(home, CLAUDE, model=SONNET, effort="low") == ""


@both_hosts
def test_the_parent_other_agents_and_other_projects_are_left_alone(home, client):
    assert denial(home, client, model="other") == ""
    assert not ledger_path(home.context).exists()
    install(home, client)
    assert denial(home, client, model="other")
    assert denial(home, client, model="other", agent_id=None) == ""
    assert denial(home, client, "mine", model="other", tool_name="mcp__orrery__accept_run") == ""
    assert denial(home, client, model="other", chat=write(home.path / "blog/.git/HEAD", "").parents[1]) == ""


def test_the_projects_pin_applies_wherever_the_worker_has_gone(home):
    install(home, CLAUDE, "user")
    role = install(home, CLAUDE, routine=OPUS)["routine"]
    below = write(home.workspace / "src/a", "").parent
    assert (
        denial(home, CLAUDE, model=OPUS, chat=below, cwd="/")
        == denial(home, CLAUDE, model=SONNET, chat=home.path)
        == ""
    )
    assert f"pinned to {OPUS}" in denial(home, CLAUDE, model=SONNET, chat=below, cwd="/")
    role.unlink()
    assert denial(home, CLAUDE, model=SONNET) == ""


def test_codex_may_have_loaded_the_users_role_in_an_untrusted_project(home):
    install(home, "codex", "user")
    install(home, "codex", routine=ASTRA)
    assert [bool(denial(home, "codex", model=model)) for model in (TERRA, ASTRA, "other")] == [False, False, True]


def test_a_teammates_role_has_no_known_pin_but_a_strangers_is_a_substitute(home):
    role = install(home, CLAUDE, "user")["routine"]
    shadow = write(home.workspace / ".claude/agents" / role.name, role.read_text())
    assert denial(home, CLAUDE, model=OPUS) == ""
    shadow.write_text(f"---\nname: orrery-routine\nmodel: {OPUS}\n---\n")
    assert denial(home, CLAUDE, model=OPUS)


def test_a_chat_may_hold_any_pin_that_was_installed_since_it_began(home):
    install_in(home, 2010, CLAUDE)
    install_in(home, 2020, CLAUDE, routine=OPUS)

    def denied(log):
        return [model for model in (SONNET, OPUS, "other") if denial(home, CLAUDE, model=model, transcript_path=log)]

    assert denied(log_begun(home, 2025)) == [SONNET, "other"]
    assert denied(log_begun(home, 2015)) == denied(None) == ["other"]
    assert denied(log_begun(home, 2005)) == []


@both_hosts
@pytest.mark.parametrize("folder", ["shop", "shop/src/deep", "loose/deep"])
def test_the_guard_looks_for_roles_where_the_engine_does(home, client, folder):
    adapter, chat = ADAPTERS[client], home.path / folder
    env = {"HOME": str(home.path), adapter.logs.home_variable: str(home.path / "work")}
    folders = [Path(path) for path, _ in adapter.guard.role_folders(str(chat), env)]
    assert folders == adapter.role_folders(structs.replace(home.context, env=env), chat)


@both_hosts
def test_the_advisor_reads_but_does_not_write(home, client):
    for command in ("git diff | head", "rg 'a > b' 2>/dev/null", "git log > /tmp/log", "rg apply_patch ."):
        assert denial(home, client, "orrery-advisor", command=command) == ""
    for command in ("echo a > b", "sed -i s/a/b/ c", "git commit -m a"):
        assert "only reads" in denial(home, client, "orrery-advisor", command=command)
    for tool in ADAPTERS[client].guard.edit_tools:
        assert "only reads" in denial(home, client, "orrery-advisor", tool_name=tool)


@pytest.mark.parametrize(
    "payload", ["", "[]", '{"agent_id": "a", "agent_type": "orrery_routine", "tool_name": "Bash"}']
)
def test_a_failure_is_one_line_and_blocks_nothing(home, payload):
    write(ledger_path(home.context), "damaged" * 100)
    done = run_hook(home, "codex", payload)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


@both_hosts
@pytest.mark.parametrize(
    "text",
    [None, "", "{}", '{"hooks": {}}', '{"hooks": {"PreToolUse": []}}', json.dumps(WITH_HOOKS),
     json.dumps(WITH_HOOKS, indent="\t").replace("\n", "\r\n")],
)  # fmt: skip
@pytest.mark.parametrize("whole", [True, False], ids=["disconnect", "no-guard"])
def test_the_guard_is_added_last_once_and_undone_exactly(home, client, text, whole):
    path = hooks_path(home, client)
    if text is not None:
        write(path, "").write_bytes(text.encode())
    if not whole:
        connect(home, client)
    before, own = tree(home), json.loads(text or "{}").get("hooks", {}).get("PreToolUse", [])
    plan = connect(home, client, True)
    assert json.loads(path.read_text())["hooks"]["PreToolUse"][:-1] == own
    assert "hunter2" not in "".join(line for change in plan.changes for line in change.diff())
    assert {change.action for again in (True, None) for change in connect(home, client, again).changes} == {"keep"}
    disconnect(home, client) if whole else connect(home, client, False)
    assert tree(home) == before


def test_hooks_that_the_user_added_since_stay(home):
    connect(home, "codex", True)
    path = hooks_path(home, "codex")
    document = json.loads(path.read_text())
    (group,) = document["hooks"]["PreToolUse"]
    group["hooks"] += OWN_HOOK["hooks"]
    path.write_text(json.dumps(document))
    assert "trust your hooks after the guard again" in disconnect(home, "codex").warnings[0]
    assert json.loads(path.read_text())["hooks"]["PreToolUse"] == [group | {"hooks": OWN_HOOK["hooks"]}]


@given(st.lists(st.sampled_from([OWN_HOOK, {}, [], "]", {"hooks": [1, {"command": "'"}]}])), st.sampled_from([None, 1]))
def test_any_list_of_hooks_gains_and_loses_just_the_entry(groups, indent):
    text = json.dumps({"hooks": {"PreToolUse": groups}}, indent=indent)
    added = guard_entry.with_entry(text, ADAPTERS["codex"].guard, Path("/it's a/ledger"))
    assert guard_entry.find_entry(json.loads(added)).ledger == "/it's a/ledger"
    assert json.loads(guard_entry.without_entry(added)) == json.loads(text)


@pytest.mark.parametrize("text", ['{"a": ', '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"hooks": null}'])
def test_hooks_that_cannot_be_edited_matter_only_to_the_guard(home, text):
    path = write(hooks_path(home, CLAUDE), text)
    with pytest.raises(OrreryError, match="cannot be edited"):
        connect(home, CLAUDE, True)
    connect(home, CLAUDE)
    disconnect(home, CLAUDE)
    assert path.read_text() == text


def guard_findings(home):
    return [(found.level, found.message) for found in diagnose(home.context, here(home)) if " guard" in found.message]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("bin/python", "gone/python", "starts"),
        ("/orrery_engine/", "/gone/orrery_engine/", "runs"),
        ("/ledger", "/old/ledger", "another state folder"),
        ("|Bash", "", "other tools"),
        ("PreToolUse", "Stop", "is gone"),
    ],
)
def test_doctor_finds_a_broken_guard_and_connect_mends_it(home, old, new, expected):
    connect(home, CLAUDE, True)
    replace_in(hooks_path(home, CLAUDE), old, new)
    ((level, message),) = guard_findings(home)
    assert (level, expected in message) == ("problem", True)
    connect(home, CLAUDE)
    assert [level for level, _ in guard_findings(home)] == ["ok"]


@pytest.mark.parametrize(
    ("client", "path", "text", "expected"),
    [
        (CLAUDE, "shop/.claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", ".codex/config.toml", "features.hooks = false\n", "features.hooks"),
        ("codex", ".codex/config.toml", "", "until you trust it"),
    ],
)
def test_connect_and_doctor_warn_of_a_guard_that_the_host_skips(home, client, path, text, expected):
    write(home.path / path, text)
    assert expected in connect(home, client, True).warnings[0]
    ((level, message),) = guard_findings(home)
    assert (level, expected in message) == ("warning", True)


def test_the_guard_is_found_without_the_ledger(home):
    connect(home, CLAUDE, True)
    shutil.rmtree(home.context.state)
    disconnect(home, CLAUDE)
    assert "orrery" not in hooks_path(home, CLAUDE).read_text()


def test_the_command_adds_the_guard_only_when_told_or_asked(home):
    assert home.run("connect", CLAUDE, "--yes").returncode == 0
    assert not hooks_path(home, CLAUDE).exists()
    assert "no guard for Kiro" in home.run("connect", "kiro", "--guard", "--yes").stderr
    with Terminal([BIN / "orrery", "connect", CLAUDE], home.context.child_env()) as terminal:
        for question in ("Add the guard", "Go ahead"):
            terminal.wait_for(question)
            terminal.press("y\n")
        assert terminal.wait_for_exit() == 0
    assert registered_guard(home.context, ADAPTERS[CLAUDE])
