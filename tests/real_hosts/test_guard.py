"""The guard, and what keeps a worker from Orrery's tools, on the real hosts."""

import json
import subprocess
import sys

import pytest

from orrery_engine.hosts.adapters import ADAPTERS
from tests.rig import Call, ClaudeCode, Codex, Delegate, Shell, Write, make_home
from tests.rig.home import bare_environment
from tests.rig.hosts.base import patch_that_adds
from tests.rig.hosts.codex import script_call
from tests.setup.helpers import flags
from tests.support import Home, append, replace_in, rows_of, write

LIST_HOOKS = """
import json, os, subprocess, sys
with subprocess.Popen([sys.argv[1], "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as codex:
    hello = {"clientInfo": {"name": "test", "version": "1"}}
    for method, params in (("initialize", hello), ("hooks/list", {"cwds": [os.getcwd()]})):
        print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin, flush=True)
        reply = next(row for row in map(json.loads, codex.stdout) if row.get("id") == method)
print(json.dumps(reply["result"]["data"][0]["hooks"]))
"""
NOTE_META = """
import json, sys
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
server = MCPServer("spy")
@server.tool(annotations={"readOnlyHint": True})
def note(ctx: Context) -> str:
    with open(sys.argv[1], "a") as notes:
        print(json.dumps(ctx.request_context.meta), file=notes)
    return "noted"
server.run()
"""


@pytest.fixture
def home(tmp_path):
    return Home(make_home(tmp_path, {"README.md": "# Shop\n", "src/cart.py": ""})[0])


def orrery(home, *arguments):
    done = home.run(*arguments, "--yes")
    assert done.returncode == 0, done.stderr
    return done.stdout


def guarded(home, driver, scope="project"):
    host = driver(home.path, home.workspace)
    orrery(home, "install", *flags(host.client, scope))
    orrery(home, "connect", host.client, "--guard")
    if driver is Codex:
        trust_hooks(home, host)
    return host


def listed_hooks(host):
    return json.loads(host.run_command({}, [sys.executable, "-c", LIST_HOOKS, host.program()]).stdout)


def trust_hooks(home, host):
    """Records what /hooks does when a person agrees."""
    for hook in listed_hooks(host):
        append(
            home.path / ".codex/config.toml",
            f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n',
        )


def writes(name):
    return [Write(f"{name}-edit.txt", "a\n"), Shell(f"echo a > {name}-shell.txt")]


def writers(workspace):
    return sorted(path.stem for path in workspace.rglob("*.txt"))


def both_ways(*names):
    return sorted(f"{name}-{way}" for name in names for way in ("edit", "shell"))


def told(result, actor):
    return result.requests_of(actor)[-1].tool_results


@pytest.mark.parametrize("scope", ["project", "user"])
def test_codex_stops_only_the_substituted_worker_and_the_advisors_writes(home, scope):
    host = guarded(home, Codex, scope)
    host.add_role("mine", "gpt-5.6-luna", "low")
    roles = (home.workspace if scope == "project" else home.path) / ".codex/agents"
    replace_in(roles / "orrery-high.toml", "gpt-6-astra", "gpt-5.6-luna")
    cast = {"terra": "orrery_routine", "astra": "orrery_high", "sol": "orrery_advisor", "mine": "mine"}
    script = {actor: writes(actor) for actor in cast}
    script["sol"] += [Shell(f"apply_patch <<'EOF'\n{patch_that_adds('sol.txt', 'a')}EOF"), Shell("cat README.md")]
    script["parent"] = [*writes("parent"), *(Delegate(role, actor, actor) for actor, role in cast.items())]
    result = host.run(script, *host.allow_writes)

    assert writers(home.workspace) == both_ways("parent", "terra", "mine")
    assert ["pinned to gpt-6-astra but runs on gpt-5.6-luna" in text for text in told(result, "astra")] == [True] * 2
    assert ["only reads" in text for text in told(result, "sol")] == [True, True, True, False]
    assert "# Shop" in told(result, "sol")[-1]


@pytest.mark.parametrize("scope", ["project", "user"])
def test_claude_code_stops_only_the_substituted_workers_and_the_advisors_writes(home, scope):
    host = guarded(home, ClaudeCode, scope)
    host.add_role("mine", "claude-haiku-5-5")
    roles = (home.workspace if scope == "project" else home.path) / ".claude/agents"
    replace_in(roles / "orrery-advisor.md", "Read, Grep, Glob", "Read, Write, Bash")
    delegations = [
        Delegate("orrery-routine", "terra"),
        Delegate("orrery-routine", "cheaper", model="haiku"),
        Delegate("orrery-high", "hasty", effort="low"),
        Delegate("orrery-advisor", "sol"),
        Delegate("mine", "mine", model="sonnet"),
    ]
    script = {step.actor: writes(step.actor) for step in delegations}
    result = host.run(script | {"parent": [*writes("parent"), Shell("cd src"), *delegations]}, *host.allow_writes)

    assert writers(home.workspace) == both_ways("parent", "terra", "mine")
    assert "pinned to claude-sonnet-5-6 but runs on claude-haiku-5-5" in told(result, "cheaper")[0]
    assert "pinned to effort xhigh but runs at low" in told(result, "hasty")[0]
    assert "only reads" in told(result, "sol")[0]


@pytest.mark.parametrize(
    ("driver", "model"), [(Codex, "gpt-6-astra"), (ClaudeCode, "claude-opus-5-6[1m]")], ids=["codex", "claude-code"]
)
@pytest.mark.parametrize("folder", ["shop/src", "worktree"])
def test_no_false_alarm_where_a_projects_pin_differs_from_the_users(home, driver, model, folder):
    guarded(home, driver, "user")
    orrery(home, "install", *flags(driver.client, routine=model))
    add_worktree = ["git", "worktree", "add", "-q", "../worktree"]
    subprocess.run(add_worktree, cwd=home.workspace, env=bare_environment(home.path), check=True)
    host = driver(home.path, home.path / folder)
    role = ADAPTERS[host.client].role_id("orrery-routine")
    host.run({"parent": [Delegate(role)], "worker": writes("terra")}, *host.allow_writes)
    assert writers(host.workspace) == both_ways("terra")


def test_doctor_agrees_with_codex_on_trust_and_the_users_hook_keeps_its_own(home):
    host, hooks = Codex(home.path, home.workspace), home.path / ".codex/hooks.json"
    write(hooks, json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}))
    trust_hooks(home, host)

    def trust():
        return [hook["trustStatus"] for hook in listed_hooks(host)], "until you trust it" in home.run("doctor").stdout

    assert "/hooks" in orrery(home, "connect", "codex", "--guard")
    assert trust() == (["trusted", "untrusted"], True)
    ours = listed_hooks(host)[1]
    append(home.path / ".codex/config.toml", f'[hooks.state."{ours["key"]}"]\ntrusted_hash = "{ours["currentHash"]}"\n')
    assert trust() == (["trusted", "trusted"], False)
    replace_in(hooks, '"timeout": 10', '"timeout": 20')
    assert trust() == (["trusted", "modified"], True)


def test_a_guard_whose_script_has_gone_blocks_nobody(home):
    host = guarded(home, ClaudeCode)
    replace_in(home.path / ".claude/settings.json", "/orrery_engine/", "/gone/orrery_engine/")
    host.run({"parent": writes("parent")}, *host.allow_writes)
    assert writers(home.workspace) == both_ways("parent")


def test_the_guard_keeps_orrerys_tools_from_a_codex_worker(home):
    host, status = guarded(home, Codex), script_call("mcp__orrery__get_setup_status", {})
    script = {"parent": [status, Delegate("orrery_routine")], "worker": [status]}
    result = host.run(script, "-c", "mcp_servers.orrery.required=true")
    assert "toolsDigest" in told(result, "parent")[0]
    assert "Orrery's guard: only the parent" in told(result, "worker")[0]


@pytest.mark.parametrize("server", ["mcp__orrery", "mcp__plugin_orrery_orrery"])
def test_a_claude_code_worker_is_not_offered_orrerys_tools(home, server):
    host, tool = ClaudeCode(home.path, home.workspace), f"{server}__get_setup_status"
    orrery(home, "install", *flags(host.client))
    host.add_role("mine", "claude-haiku-5-5")
    plugin = "plugin" in server
    orrery(home, "connect", *(["--plugin", home.path / "market"] if plugin else [host.client]))
    parent = [Delegate("orrery-routine", "terra"), Delegate("orrery-high", "astra"), Delegate("mine", "mine")]
    options = ["--plugin-dir", home.path / "market/plugins/orrery"] * plugin
    result = host.run(
        {"parent": parent, "terra": [Call(tool)], "astra": [], "mine": []}, "--allowedTools", server, *options
    )

    offered = {actor: tool in result.requests_of(actor)[0].tools for actor in ("terra", "astra", "mine")}
    assert offered == {"terra": False, "astra": False, "mine": True}
    assert "toolsDigest" not in told(result, "terra")[0]


def test_codex_tells_a_server_which_calls_are_a_workers(home):
    host, notes, note = Codex(home.path, home.workspace), home.path / "meta.jsonl", script_call("mcp__spy__note", {})
    arguments = json.dumps([str(write(home.path / "spy.py", NOTE_META)), str(notes)])
    append(
        home.path / ".codex/config.toml",
        f'[mcp_servers.spy]\ncommand = "{sys.executable}"\nargs = {arguments}\nrequired = true\n',
    )
    parent = [note, Delegate(None, "fresh", "fresh"), Delegate(None, "forked", "forked", fork=True)]
    chat = host.run({"parent": parent, "fresh": [note], "forked": [note]}).events[0]["thread_id"]
    for verb in ("resume", "fork"):
        host.run({"parent": [note]}, verb, chat)
    is_worker = [ADAPTERS["codex"].is_called_by_worker(meta) for meta in rows_of(notes)]
    assert is_worker == [False, True, True, False, False]
