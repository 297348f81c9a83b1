"""Accounts and sandboxes: what they select, share, keep apart and leave alone."""

import json
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest
from msgspec import structs

from orrery_engine.accounts import managing, store
from orrery_engine.accounts.choosing import current, leaving, memory_folder, within
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.index.store import index_path
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.accounts import HOUSINGS
from orrery_engine.mcp.session import Session
from orrery_engine.mcp.tools import call
from tests.evidence.test_follow import Following
from tests.support import write

OWN_FILES = {
    ".claude.json": '{"oauthAccount": {"emailAddress": "SECRET"}, "primaryApiKey": "SECRET", "theme": "dark"}',
    ".claude/.credentials.json": "SECRET",
    ".claude/settings.json": '{"model":"opus", "apiKeyHelper":"echo SECRET", "env":{"ANTHROPIC_API_KEY":"SECRET"}}',
    ".claude/projects/shop/chat.jsonl": "{}\n",
    ".claude/skills/mine/SKILL.md": "Mine.",
    ".codex/auth.json": "SECRET",
    ".codex/config.toml": 'model = "a" # Mine.\n[mcp_servers.tracker]\ncommand = "t"\nenv = {PAT = "SECRET"}\n',
    ".gemini/oauth_creds.json": "SECRET",
    ".gemini/settings.json": '{ // Mine.\n"security": {"auth": {"selectedType": "vertex-ai"}}}',
}


@pytest.fixture
def context(home):
    for name, text in OWN_FILES.items():
        write(home.path / name, text)
    for client in HOUSINGS:
        managing.add_account(home.context, client, "work")
    managing.create_sandbox(home.context, "apart", sessions="isolated", memory="isolated")
    return home.context


def files_below(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.is_symlink()}


def test_own_files_stay_and_no_secret_is_copied(home, context):
    managing.create_sandbox(context, "twin", clone="apart", sessions="shared")
    for sandbox in ("apart", "twin"):
        within(context, account="work", sandbox=sandbox)
    assert not [path for path, content in files_below(context.state).items() if b"SECRET" in content]
    assert not [path for path in files_below(context.state) if path.stat().st_mode & 0o077]
    for command in [
        "sandbox delete apart",
        "sandbox delete twin",
        *(f"account remove work --client {c}" for c in HOUSINGS),
    ]:
        assert home.run(*command.split(), "--yes").returncode == 0
    left = {str(path.relative_to(home.path)): content.decode() for path, content in files_below(home.path).items()}
    assert {name: text for name, text in left.items() if name.startswith(".")} == OWN_FILES
    assert {path.stem for path in files_below(context.state)} == {"register"}


def test_an_account_clears_rival_keys_and_origin_brings_them_back(context):
    env = {"ANTHROPIC_API_KEY": "k\udcff%41", "CODEX_API_KEY": "c", "CLAUDE_CONFIG_DIR": str(context.home / "own")}
    start = structs.replace(context, env=env)
    inside = within(start, "claude", "work")
    assert current(inside).accounts == {"claude-code": "work", "codex": "origin", "gemini": "origin"}
    assert ("ANTHROPIC_API_KEY" in inside.env, inside.env["CODEX_API_KEY"]) == (False, "c")
    assert (HOSTS["claude-code"].home(inside) / "projects").resolve() == context.home / "own/projects"
    assert within(inside, account="origin").env == env
    assert leaving(within(inside, account="work", sandbox="apart")).env == inside.env
    assert index_path(inside) == index_path(start)
    by_hand = structs.replace(context, env={"CLAUDE_CONFIG_DIR": inside.env["CLAUDE_CONFIG_DIR"]})
    assert HOSTS["claude-code"].origin(by_hand) == context.home / ".claude"


def test_what_is_installed_from_inside_goes_to_origin_and_reaches_every_folder(home, context):
    inside = within(context, account="work", sandbox="apart")
    for client in HOUSINGS:
        assert home.run("connect", client, "--yes", **inside.env).returncode == 0
        role = home.add_role(client, "later", "m")
        for place in (context, within(context, client, "origin"), inside):
            folder = HOSTS[client].home(place)
            assert (folder / "agents" / role.name).exists()
            assert {path.parent.name for path in folder.glob("skills/*/SKILL.md")} - {"mine"}
            assert any('"mcp"' in path.read_text() for path in HOUSINGS[client].settings_files(place))
        assert home.run("disconnect", client, "--yes", **inside.env).returncode == 0
        assert not any('"mcp"' in path.read_text() for path in HOUSINGS[client].settings_files(inside))
        assert {path.parent.name for path in folder.glob("skills/*/SKILL.md")} <= {"mine"}


def test_a_folders_own_settings_survive_changes_in_origin(home, context):
    own = HOSTS["codex"].home(within(context, account="work")) / "config.toml"
    write(own, 'model = "mine"\n')
    for text in ('model = "b"\nweb_search = "live"\n', "half = "):
        write(home.path / ".codex/config.toml", text)
        within(context, account="work")
        assert tomllib.loads(own.read_text()) == {"model": "mine", "web_search": "live"}


def test_sandboxes_are_cloned_changed_and_renamed(home, context):
    assert home.run("sandbox", "set-env", "apart", "TOKEN", stdin="hush\n").returncode == 0
    write(HOSTS["codex"].home(within(context, sandbox="apart")) / "config.toml", 'model = "boxed"\n')
    for command in ("create twin --clone apart", "tools twin --remove claude", "rename twin other"):
        assert home.run("sandbox", *command.split()).returncode == 0
    inside = within(context, sandbox="other")
    assert (inside.env["TOKEN"], "CLAUDE_CONFIG_DIR" in inside.env) == ("hush", False)
    assert (
        "boxed"
        in home.path.joinpath(home.run("which", "codex", **inside.env).stdout.strip(), "config.toml").read_text()
    )
    assert memory_folder(inside) not in (None, memory_folder(within(context, sandbox="apart")))
    assert memory_folder(context) is None

    told = msgspec.to_builtins([call(Session(inside), name, {}, {}) for name in ("orrery_list", "orrery_current")])
    assert (told[0]["accounts"]["codex"], told[1]["sandbox"]) == (["origin", "work"], "other")
    assert "hush" not in str(told) + home.run("sandbox", "info", "other", "--json").stdout
    assert (
        json.loads(home.run("sandbox", "info", "other", "--show-values", "--json").stdout)["values"]["TOKEN"] == "hush"
    )


@pytest.mark.parametrize("client", HOUSINGS)
def test_every_log_is_followed_once_until_its_sandbox_is_deleted(home, client):
    with closing(Following(home)) as following:
        following.wait_for({})
        managing.add_account(home.context, client, "work")
        managing.create_sandbox(home.context, "apart", sessions="isolated")
        inside = within(home.context, account="work", sandbox="apart")
        worker = home.add(f"{client}/faithful", pinned=True)
        following.wait_for({worker.id: "proven"})
        logs = HOSTS[client].log_roots(home.context)[0]
        for entry in logs.iterdir():
            shutil.move(entry, HOSTS[client].home(inside) / logs.name)
        for seen_from in (inside, home.context):
            home.context = seen_from
            assert (home.prove(worker).status, home.listing().total) == ("proven", 1)
        managing.delete_sandbox(home.context, "apart")
        following.wait_for({})


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("enter apart", "shell-init bash"),
        ("enter origin", "orrery exit"),
        ("account use nobody", "No account is named"),
        ("account add origin --client codex --no-login", "is taken"),
        ("account add new --client codex", "--no-login"),
        ("account remove work --yes", "--client"),
        ("account remove origin --yes", "leaves it alone"),
        ("sandbox delete apart", "--yes"),
        ("sandbox set-env apart PS1 x", "cannot set"),
        ("sandbox set-env apart a;b x", "not a variable's name"),
        ("which cursor", "Choose one of"),
    ],
)
def test_refusals_name_the_next_step_and_change_nothing(home, context, command, message):
    before = store.read(context)
    done = home.run(*command.split())
    assert (done.returncode > 0, message in done.stderr, store.read(context)) == (True, True, before)


def test_the_register_loses_no_writer_and_is_never_overwritten_when_not_understood(context):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: managing.change_variables(context, "apart", {f"V{number}": ""}), range(8)))
    assert len(store.read(context).sandbox("apart").env) == 8
    for text, message in (('{"version": 2, "accounts": 1}', "newer"), ("{", "damaged")):
        path = write(context.state / "accounts/register.json", text)
        with pytest.raises(OrreryError, match=message):
            managing.create_sandbox(context, "new")
        assert path.read_text() == text
