import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts import jsonc, settings
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.connecting import plan_connect, plan_disconnect, plan_plugin, registered_entry
from tests.setup.helpers import apply, tree
from tests.support import append, replace_in, write

TOML = (
    '# top\nmodel = "m" # why\n\n[mcp_servers.other]\ncommand = "x"\nenv = {KEY = "hunter2"}\n\n# about b\n[b]\nc = 1\n'
)
JSON = (
    '// top\n{\n\t"TABLE": { // why\n\t\t"other": {"env": {"KEY": "hunter2"}, "url": "http://x/*"},\n\t},\n'
    '\t/* b */ "b": [1,],\n}\n'
)


def connect(home, client, planner=plan_connect):
    return apply(home, planner, ADAPTERS[client], home.workspace).plan


def settings_path(home, client):
    return ADAPTERS[client].registration(home.context, home.workspace).path


@pytest.mark.parametrize("client", ADAPTERS)
@pytest.mark.parametrize(
    "save",
    [None, str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, lambda _: ""],
    ids=["no-file", "comments", "windows", "no-last-newline", "empty"],
)
def test_connect_adds_only_its_entry_and_disconnect_undoes_it_exactly(home, client, save):
    adapter, path = ADAPTERS[client], settings_path(home, client)
    if save:
        write(path, "").write_bytes(
            save(TOML if client == "codex" else JSON.replace("TABLE", adapter.servers_table)).encode()
        )
    before = tree(home)
    plan = connect(home, client)
    entry = registered_entry(home.context, adapter, home.workspace)
    assert (os.access(entry["command"], os.X_OK), entry["env"]) == (True, {"ORRERY_HOME": str(home.context.state)})
    assert os.path.isabs(entry["command"])
    assert "hunter2" not in "".join(plan.changes[0].diff())
    assert all(line in path.read_bytes() for content in before.values() for line in content.splitlines())
    assert "orrery-setup" in adapter.skill_place(home.context, home.workspace, "orrery-setup").path.read_text()
    assert {change.action for change in connect(home, client).changes} == {"keep"}
    connect(home, client, plan_disconnect)
    assert tree(home) == before


@pytest.mark.parametrize(("client", "text"), [("codex", TOML), ("gemini", JSON.replace("TABLE", "mcpServers"))])
def test_disconnect_keeps_what_the_user_wrote_since(home, client, text):
    path = write(settings_path(home, client), text)
    connect(home, client)
    replace_in(path, "why", "why not")
    connect(home, client, plan_disconnect)
    assert path.read_text().split() == text.replace("why", "why not").split()


def test_a_comment_below_our_table_is_not_ours(home):
    connect(home, "codex")
    append(settings_path(home, "codex"), "\n# about b\n[b]\nc = 1\n")
    connect(home, "codex", plan_disconnect)
    assert settings_path(home, "codex").read_text().strip() == "# about b\n[b]\nc = 1"


def test_connecting_again_mends_the_path_and_keeps_the_users_keys(home):
    entry = {"command": "/gone/orrery", "args": ["mcp"], "timeout": 5, "env": {"A": "1"}}
    path = write(settings_path(home, "gemini"), json.dumps({"mcpServers": {"orrery": entry}, "key": "hunter2"}))
    path.chmod(0o664)
    assert "hunter2" not in "".join(connect(home, "gemini").changes[0].diff())
    mended = json.loads(path.read_text())["mcpServers"]["orrery"]
    assert (os.path.exists(mended["command"]), mended["timeout"], mended["env"]["A"]) == (True, 5, "1")
    assert path.stat().st_mode & 0o777 == 0o664


def test_codex_forwards_what_launched_hosts_need_beside_the_users_names(home):
    entry = '[mcp_servers.orrery]\ncommand = "orrery"\nargs = ["mcp"]\nenv_vars = ["MINE", "CODEX_HOME"]\n'
    write(settings_path(home, "codex"), f'[model_providers.work]\nenv_key = "WORK_KEY"\n\n{entry}')
    connect(home, "codex")
    apply(home, plan_plugin, home.path / "market")
    registered = registered_entry(home.context, ADAPTERS["codex"], home.workspace)["env_vars"]
    plugin = json.loads((home.path / "market/plugins/orrery/.codex-plugin/mcp.json").read_text())
    in_plugin = plugin["mcpServers"]["orrery"]["env_vars"]
    assert {"CODEX_HOME", "WORK_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} <= set(in_plugin)
    assert sorted(registered) == sorted(["MINE", *in_plugin])


def test_a_settings_file_linked_into_dotfiles_stays_a_link(home):
    real = write(home.path / "dotfiles/claude.json", "{}")
    settings_path(home, "claude-code").symlink_to(real)
    assert connect(home, "claude-code").changes[0].path == real
    assert settings_path(home, "claude-code").is_symlink()


def test_a_projects_linked_settings_are_refused(home):
    (home.workspace / ".vscode").symlink_to(home.path)
    with pytest.raises(OrreryError, match="symbolic link"):
        connect(home, "vscode")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"a": ', "cannot be read"),
        ("[]", "not a JSON object"),
        ('{"mcpServers": []}', "not a table"),
        ('{"mcpServers": {"orrery": {"command": "telescope"}}}', "another server named orrery"),
    ],
)
def test_settings_that_cannot_be_edited_are_left_alone(home, text, reason):
    write(settings_path(home, "cursor"), text)
    with pytest.raises(OrreryError, match=reason):
        connect(home, "cursor")
    assert list(tree(home).values()) == [text.encode()]


def test_a_plugin_is_written_again_removed_and_never_over_other_files(home):
    for _ in range(2):
        apply(home, plan_plugin, home.path / "market")
    apply(home, plan_disconnect, None, home.path / "market")
    assert tree(home) == {}
    write(home.path / "market/.claude-plugin/marketplace.json", "{}")
    with pytest.raises(OrreryError, match="is not Orrery's"):
        apply(home, plan_plugin, home.path / "market")


keys = st.sampled_from(["orrery", "servers", "a", "}", "//", 'q"'])
values = st.recursive(
    st.none() | st.integers() | keys, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=6
)


@given(st.dictionaries(keys, values), st.dictionaries(keys, values), st.sampled_from([None, 1, "\t"]), values)
def test_any_json_object_gains_and_loses_just_that_member(rest, servers, indent, entry):
    text = json.dumps(rest | {"servers": servers}, indent=indent)
    added = jsonc.with_value(text, ("servers", "orrery"), entry)
    assert json.loads(added) == rest | {"servers": servers | {"orrery": entry}}
    servers.pop("orrery", None)
    assert json.loads(jsonc.without_value(added, ("servers", "orrery"))) == rest | {"servers": servers}


@pytest.mark.parametrize(
    "text", ['mcp_servers = {a = {command = "x"}}\n', 'mcp_servers.a.command = "x"\nb = 1\n', "[mcp_servers]\n"]
)
def test_other_ways_to_write_a_toml_table(tmp_path, text):
    path, entry = tmp_path / "config.toml", {"command": 'a "b" \\', "env": {"A": "1"}}
    edited = settings.with_entry(path, text, "mcp_servers", "orrery", entry)
    assert settings.parse(path, edited)["mcp_servers"]["orrery"] == entry
