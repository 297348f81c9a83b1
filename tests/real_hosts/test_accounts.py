"""Accounts and sandboxes on the real hosts. Every login is a dummy."""

import json
import shlex
import uuid

import pytest

from orrery_engine.accounts import managing
from orrery_engine.accounts.choosing import within
from orrery_engine.hosts import HOSTS
from tests.real_hosts.test_guard import guarded, listed_hooks
from tests.rig import ClaudeCode, Codex, Delegate, Gemini, Say, make_home
from tests.support import BIN, Home, write

DRIVERS = [ClaudeCode, Codex, pytest.param(Gemini, marks=pytest.mark.npm_host)]


@pytest.fixture
def home(tmp_path):
    return Home(make_home(tmp_path)[0])


def sign_in(home, host, name):
    managing.add_account(home.context, host.client, name)
    folder = HOSTS[host.client].home(within(home.context, account=name))
    if isinstance(host, ClaudeCode):
        login = {"accessToken": name, "expiresAt": 2**42, "scopes": ["user:inference"], "subscriptionType": name}
        write(folder / ".credentials.json", json.dumps({"claudeAiOauth": login}))
    elif isinstance(host, Gemini):
        write(folder / ".env", f"GEMINI_API_KEY={name}\n")
        settings = json.loads((folder / "settings.json").read_text())
        settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        write(folder / "settings.json", json.dumps(settings))


def after(switch, host, arguments, script=None):
    command = shlex.join(map(str, [host.program(), *arguments]))
    line = f'eval "$({BIN}/orrery shell-init bash)"; {{ {switch}; }} >&2 && {command}'
    env = {"ORRERY_HOME": str(host.home / "orrery"), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return host.run_command(script or {}, ["bash", "--norc", "-c", line], env)


def config_files(home):
    homes = [host.home(home.context) for host in HOSTS.values()]
    logs = [root for host in HOSTS.values() for root in host.log_roots(home.context)]
    paths = [*home.path.glob(".claude.json*"), *(path for top in homes for path in top.rglob("*"))]
    return {path: path.read_bytes() for path in paths if path.is_file() and not any(map(path.is_relative_to, logs))}


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_conversation_goes_on_under_another_account(home, driver):
    host = driver(home.path, home.workspace)
    assert home.run("connect", host.client, "--yes").returncode == 0
    before = config_files(home)
    for name in ("first", "second"):
        sign_in(home, host, name)
    managing.create_sandbox(home.context, "box")
    session = str(uuid.uuid4())
    start = host.arguments("The word is plum.", [] if driver is Codex else ["--session-id", session])
    begun = after("orrery account use first", host, start)
    assert begun.code == 0, begun.stderr
    resume = ["resume", begun.events[0]["thread_id"]] if driver is Codex else ["--resume", session]
    for switch in ("orrery account use second", "orrery account use second; orrery enter box"):
        resumed = after(switch, host, host.arguments("Which word?", resume))
        assert resumed.code == 0, resumed.stderr
        request = json.dumps(resumed.requests_of("parent")[0].body)
        assert ("plum" in request, "orrery-setup" in request) == (True, True)
    servers = after(switch, host, ["mcp", "list"])
    assert "orrery mcp" in " ".join((servers.stdout + servers.stderr).split())
    for name in ("first", "second"):
        managing.remove_account(home.context, managing.one_account(home.context, name, None))
    managing.delete_sandbox(home.context, "box")
    assert config_files(home) == before
    assert "plum" in json.dumps(host.run({}, *resume).requests_of("parent")[0].body)


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_later_role_is_proven_from_an_isolated_sandbox(home, driver):
    host = driver(home.path, home.workspace)
    sign_in(home, host, "work")
    managing.create_sandbox(home.context, "apart", sessions="isolated")
    within(home.context, account="work", sandbox="apart")
    home.add_role(
        host.client, "helper", {ClaudeCode: "claude-sonnet-5-6", Codex: "gpt-5.6-terra"}.get(driver, host.model)
    )
    script = {"parent": [Delegate("helper")], "worker": [Say("Done.")]}
    done = after(
        "orrery enter apart; orrery account use work", host, host.arguments("Start.", host.allow_writes), script
    )
    assert list(home.statuses().values()) == ["proven"], done.stderr
    assert not list(HOSTS[host.client].log_roots(home.context)[0].rglob("*.jsonl"))


def test_claude_code_uses_the_accounts_login_and_not_an_inherited_key(home):
    host = ClaudeCode(home.path, home.workspace)
    sign_in(home, host, "pro")
    write(
        home.path / ".claude/.credentials.json",
        json.dumps({"claudeAiOauth": {"accessToken": "own", "scopes": ["user:inference"], "subscriptionType": "max"}}),
    )
    managing.create_sandbox(home.context, "box")
    for switch, plan in {
        "orrery account use pro": "pro",
        "orrery account use pro; orrery enter box": "pro",
        "unset ANTHROPIC_API_KEY; orrery enter box": "max",
    }.items():
        status = json.loads(after(switch, host, ["auth", "status"]).stdout)
        assert (status.get("subscriptionType"), status.get("apiKeySource")) == (plan, None)


def test_add_runs_the_login_of_codex_and_a_sandbox_borrows_it(home):
    host = Codex(home.path, home.workspace)
    host.invite(host, "parent")
    managing.create_sandbox(home.context, "box")
    add = "echo dummy-key-of-work | orrery account add work --client codex -- --with-api-key"
    assert "-work" in after(f"{add} && orrery account use work; orrery enter box", host, ["login", "status"]).stderr
    assert after("orrery enter box", host, ["login", "status"]).code == 1
    after("orrery account use work; orrery enter box; exec <<< dummy-key-of-next", host, ["login", "--with-api-key"])
    assert "-next" in after("orrery account use work", host, ["login", "status"]).stderr
    assert [path.parts[-4] for path in home.path.rglob("auth.json") if path.is_file() and not path.is_symlink()] == [
        "accounts"
    ]


def test_codex_still_trusts_the_guard_under_an_account(home):
    host = guarded(home, Codex)
    sign_in(home, host, "work")
    managing.create_sandbox(home.context, "box")
    own = host.variables()
    for sandbox in (None, "box"):
        host.variables = lambda sandbox=sandbox: own | dict(within(home.context, account="work", sandbox=sandbox).env)
        assert [hook["trustStatus"] for hook in listed_hooks(host)] == ["trusted"]
