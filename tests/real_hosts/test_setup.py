"""What Orrery writes for a host, tried on the real host."""

import json
import shutil

import pytest

from orrery_engine.core.context import Context
from orrery_engine.hosts.adapters import ADAPTERS
from tests.rig import Call, ClaudeCode, Codex, Copilot, Delegate, Gemini, Say, Write, make_home, recall
from tests.rig.hosts.codex import script_call
from tests.setup.helpers import flags, suggested
from tests.support import Home, replace_in

from_npm = pytest.mark.npm_host
ALL_FOUR = [Codex, ClaudeCode, pytest.param(Copilot, marks=from_npm), pytest.param(Gemini, marks=from_npm)]


@pytest.fixture
def home(tmp_path):
    return Home(make_home(tmp_path)[0])


def orrery(home, *arguments):
    done = home.run(*arguments, "--yes")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("driver", ALL_FOUR)
@pytest.mark.parametrize("scope", ["project", "user"])
def test_the_installed_pins_reach_the_wire(home, driver, scope):
    host, pins = driver(home.path, home.workspace), suggested(driver.client)
    orrery(home, "install", *flags(host.client, scope))
    script = {"parent": [Delegate(ADAPTERS[host.client].role_id(f"orrery-{lane}"), lane, lane) for lane in pins]}
    script |= {"routine": [Write("a.txt", "a\n"), Say("Done.")], "high": [Say("Done.")]}
    script["advisor"] = [Write("sol.txt", "a\n"), Say("VERDICT: ship")]
    result = host.run(script, *host.allow_writes)

    if (driver, scope) == (Gemini, "project"):  # Until a person acknowledges them, as doctor says.
        assert result.requests_of("routine") == []
        assert "acknowledged" in home.run("doctor").stdout
        return
    for lane, pin in pins.items():
        sent = {(request.model, request.effort if "effort" in pin else None) for request in result.requests_of(lane)}
        assert sent == {(pin["model"], pin.get("effort"))}
    assert (home.workspace / "a.txt").exists()
    held = ADAPTERS[host.client].capabilities.native_read_only != "prompt-only"
    assert (home.workspace / "sol.txt").exists() != held
    statuses = {lane.body: lane.status for lane in home.listing().lanes}
    assert statuses == {"terra": "proven", "astra": "proven", "sol": "proven" if held else "mismatch"}
    if driver is ClaudeCode:
        assert "Agent" not in result.requests_of("routine")[0].tools


def tool_call(driver, prefix):
    def call(tool, **arguments):
        return script_call(prefix + tool, arguments) if driver is Codex else Call(prefix + tool, arguments)

    return call


def run_the_cycle(home, host, prefix, *options, env=None):
    """User scope, so that the server must also find the host's own folder."""
    call, where = tool_call(type(host), prefix), {"workspace": str(home.workspace)}
    token, second = (
        recall(f"{name}[^0-9a-f]{{1,6}}([0-9a-f]{{32}})")
        for name in ("confirmationToken", "userScopeConfirmationToken")
    )
    steps = [
        call("save_preferences", client=host.client, scope="user", roles=suggested(host.client), **where),
        call("render_client_adapter", **where),
        call("install_client_adapter", confirmationToken=token, userScopeConfirmationToken=second, **where),
        call("uninstall_client_adapter", **where),
        call("uninstall_client_adapter", confirmationToken=token, **where),
    ]
    result = host.run({"parent": steps}, *options, env=env)
    first, *_, last = result.requests_of("parent")
    assert "orrery-setup" in json.dumps(first.body)
    assert "requiresConfirmation" in last.tool_results[-1], last.tool_results
    backups = sorted(path.name for path in (home.context.state / "backups").rglob("*orrery-*"))
    assert [name.split(".")[0] for name in backups] == ["0-orrery-routine", "1-orrery-high", "2-orrery-advisor"]
    return last.tool_results[-1]


# Tests share their cores, and Codex waits only a second for a server. The benchmark times the start.
PATIENT = ("-c", "mcp_optional_startup_grace_ms=20000")
FULL_ACCESS = ("-s", "danger-full-access", "-c", 'approval_policy="never"', *PATIENT)


def moved_codex_home(home):
    (home.path / ".codex").rename(home.path / "codex-at-work")
    return {"CODEX_HOME": str(home.path / "codex-at-work")}


def test_codex_drives_the_cycle_after_connect(home):
    host = Codex(home.path, home.workspace)
    orrery(home, "connect", "codex")
    assert "codex-at-work/agents" in run_the_cycle(
        home, host, "mcp__orrery__", *FULL_ACCESS, env=moved_codex_home(home)
    )


def test_codex_drives_the_cycle_through_the_plugin(home):
    host, env = Codex(home.path, home.workspace), moved_codex_home(home)
    orrery(home, "connect", "--plugin", home.path / "market")
    for command in (["marketplace", "add", home.path / "market"], ["add", "orrery@orrery"]):
        done = host.run_command({}, [host.program(), "plugin", *command], env=env)
        assert done.code == 0, done.stderr
    removed = run_the_cycle(home, host, "mcp__orrery__", *FULL_ACCESS, "-c", "features.plugins=true", env=env)
    assert "codex-at-work/agents" in removed


def test_claude_code_drives_the_cycle_after_connect(home):
    orrery(home, "connect", "claude-code")
    run_the_cycle(home, ClaudeCode(home.path, home.workspace), "mcp__orrery__", "--allowedTools", "mcp__orrery")


def test_claude_code_drives_the_cycle_through_the_plugin(home):
    host, server = ClaudeCode(home.path, home.workspace), "mcp__plugin_orrery_orrery"
    orrery(home, "connect", "--plugin", home.path / "market")
    for command in (["marketplace", "add", home.path / "market"], ["install", "orrery@orrery"]):
        done = host.run_command({}, [host.program(), "plugin", *command])
        assert done.code == 0, done.stdout + done.stderr
    run_the_cycle(home, host, f"{server}__", "--allowedTools", server)


@from_npm
@pytest.mark.parametrize(("driver", "prefix"), [(Copilot, "orrery-"), (Gemini, "mcp_orrery_")])
def test_the_other_hosts_drive_the_cycle_after_connect(home, driver, prefix):
    host = driver(home.path, home.workspace)
    orrery(home, "connect", host.client)
    run_the_cycle(home, host, prefix, *host.allow_writes, env={"GEMINI_CLI_TRUST_WORKSPACE": "true"})


@from_npm
def test_copilot_loads_the_portable_plugin(home):
    host, plugin = Copilot(home.path, home.workspace), home.path / "market/plugins/orrery"
    orrery(home, "connect", "--plugin", home.path / "market")
    for particular in (".claude-plugin", ".codex-plugin"):
        shutil.rmtree(plugin / particular)
    (plugin / ".mcp.json").unlink()
    run_the_cycle(home, host, "orrery-", *host.allow_writes, "--plugin-dir", str(plugin))


@from_npm
def test_copilot_lists_its_models(home):
    path = f"{Copilot.program().parent}:{Copilot(home.path, home.workspace).variables()['PATH']}"
    context = Context({"PATH": path}, home.path, home.path, home.context.state)
    assert set(ADAPTERS["github-copilot"].models(context)) > {
        pin["model"] for pin in suggested("github-copilot").values()
    }


@pytest.mark.parametrize(("driver", "settings"), [(Codex, ".codex/config.toml"), (ClaudeCode, ".claude.json")])
def test_a_broken_orrery_does_not_stop_the_host(home, driver, settings):
    host = driver(home.path, home.workspace)
    orrery(home, "connect", host.client)
    replace_in(home.path / settings, "bin/orrery", "gone/orrery")
    result = host.run({"parent": [Say("Still here.")]})
    assert (result.code, "Still here." in result.stdout) == (0, True)
