"""The pin comes from the file that the host would have loaded, and doubt is never an alarm."""

import os

import pytest

from orrery_engine.core.pins import Pin
from orrery_engine.evidence.prove import prove
from orrery_engine.hosts import HOSTS
from tests.support import AFTER_EVERY_RECORDING, LONG_AGO, replace_in, write, write_rows

each_host = pytest.mark.parametrize("host", HOSTS)


def status(home, worker):
    found = prove(home.context, worker.id).status
    assert home.statuses()[worker.id] == found
    return found


def pin(home, worker, model=None, scope="user"):
    return home.add_role(worker.host, worker.pin.role, model or worker.pin.model, worker.pin.effort, scope)


@each_host
def test_the_status_follows_the_role_file(home, host):
    worker = home.add(f"{host}/faithful")
    assert status(home, worker) == "unpinned"
    role = pin(home, worker)
    assert status(home, worker) == "proven"
    pin(home, worker, "another-model-9")
    assert status(home, worker) == "mismatch"
    os.utime(role, (AFTER_EVERY_RECORDING,) * 2)
    assert status(home, worker) == "unpinned"


@pytest.mark.parametrize(
    ("host", "alias"),
    [
        *[("claude-code", alias) for alias in ("opus", "Sonnet", "sonnet[1m]", "inherit", "claude-3-5-haiku-latest")],
        ("github-copilot", "opus"),
        ("github-copilot", "Claude Sonnet 5"),
        ("gemini", "flash"),
        ("gemini", "auto-gemini-3"),
    ],
)
def test_an_alias_is_no_pin(home, host, alias):
    worker = home.add(f"{host}/faithful")
    pin(home, worker, alias)
    assert status(home, worker) == "unpinned"
    assert prove(home.context, worker.id, Pin(model=alias)).status == "unpinned"


@pytest.mark.parametrize(
    ("host", "winner"),
    [("codex", "project"), ("claude-code", "project"), ("github-copilot", "user"), ("gemini", "user")],
)
def test_who_wins_a_name_clash(home, host, winner):
    worker = home.add(f"{host}/faithful")
    for scope in ("project", "user"):
        pin(home, worker, None if scope == winner else "loser-1", scope)
    assert status(home, worker) == "proven"


def test_an_untrusted_codex_project_yields_to_the_user(home):
    worker = home.add("codex/faithful")
    pin(home, worker, "project-1", "project")
    pin(home, worker)
    assert status(home, worker) == "mismatch"
    (home.path / ".codex/config.toml").unlink()
    assert status(home, worker) == "proven"


def test_a_project_role_that_has_since_gone_raises_no_alarm(home):
    worker = home.add("claude-code/faithful")
    pin(home, worker, "user-1")
    role = pin(home, worker, scope="project")
    assert status(home, worker) == "proven"
    role.unlink()
    os.utime(role.parent, (AFTER_EVERY_RECORDING,) * 2)
    assert status(home, worker) == "unpinned"


def test_a_file_edited_during_the_chat_raises_no_alarm(home):
    worker = home.add("claude-code/faithful")
    write_rows(worker.log.parents[1].with_suffix(".jsonl"), [{"type": "user", "timestamp": "2020-01-01T00:00:00.000Z"}])
    between = (1_700_000_000,) * 2
    os.utime(pin(home, worker, "newer-1"), between)
    assert status(home, worker) == "unpinned"
    os.utime(pin(home, worker), between)
    assert status(home, worker) == "proven"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nname: mine\r\nmodel: claude-sonnet-5-6\r\neffort: High\r\n---\r\nWork.\r\n",
        "\n---\nname: 'mine'\n\n# why\nmodel: \"claude-sonnet-5-6\"  # pinned\neffort:\n  high\n---",
        "---\nname: mine\ndescription: Use it. Example: a: b\nuser: 'x\nmodel: claude-sonnet-5-6\neffort: high\n---\n",
        "---\nname: mine\ndescription: |\n  model: other\nmodel: claude-sonnet-5-6\neffort: high\n---\nmodel: other\n",
    ],
    ids=["windows", "quoted", "invalid-yaml", "decoys"],
)
def test_a_custom_agent_as_people_save_it(home, text):
    worker = home.add("claude-code/faithful")
    replace_in(worker.log, "orrery-routine", "mine")
    os.utime(write(home.workspace / ".claude/agents/team/any-file-name.md", text), LONG_AGO)
    proof = prove(home.context, worker.id)
    assert (proof.status, proof.pin.model, proof.pin.effort.lower()) == ("proven", "claude-sonnet-5-6", "high")


def test_a_codex_role_saved_on_windows(home):
    worker = home.add("codex/faithful")
    role = pin(home, worker)
    role.write_bytes(b"\xef\xbb\xbf" + role.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(role, LONG_AGO)
    assert status(home, worker) == "proven"


def test_a_broken_role_file_hides_no_other(home):
    worker = home.add("codex/faithful", pinned=True)
    (home.path / ".codex/agents/broken.toml").write_bytes(b"\xff[[[")
    assert status(home, worker) == "proven"


def test_each_flag_beats_its_own_field_only(home):
    worker = home.add("codex/effort-substituted", pinned=True)
    assert prove(home.context, worker.id, Pin(model=worker.pin.model)).status == "mismatch"
    assert prove(home.context, worker.id, Pin(effort="low")).status == "proven"


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("claude-code/model-substituted", "parent passed model"),
        ("claude-code/effort-substituted", "parent passed effort"),
        ("claude-code/fallback", "fell back after an API error"),
        ("claude-code/served-other-model", "answered as another model"),
        ("claude-code/grandchild-other-model", "gets the Agent tool"),
        ("codex/headless-resumed", "exec resume"),
        ("codex/advisor-wrote", "parent's sandbox"),
        ("github-copilot/effort-substituted", "parent passed reasoning_effort"),
        ("gemini/model-substituted", "rewrites"),
    ],
)
def test_the_likely_cause(home, case, cause):
    assert cause in home.prove(home.add(case)).reasons[0].cause


@pytest.mark.parametrize("in_git", [True, False])
def test_claude_loads_roles_from_where_the_chat_began(home, in_git):
    worker = home.add("claude-code/faithful", pinned=True)
    pin(home, worker, "project-1", "project")
    if not in_git:
        (home.workspace / ".git/HEAD").unlink()  # An empty .git is no repository.
    replace_in(worker.log, str(home.workspace), f"{home.path}/worktree")
    write_rows(worker.log.parents[1].with_suffix(".jsonl"), [{"type": "x"}, {"cwd": f"{home.workspace}/src"}])
    assert status(home, worker) == "mismatch"


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [("codex", "model =", 'effort = "high"\nmodel ='), ("claude-code", "description:", "about:")],
)
def test_a_file_that_the_host_drops_yields_to_the_next(home, host, old, new):
    worker = home.add(f"{host}/faithful", pinned=True)
    role = pin(home, worker, "project-1", "project")
    replace_in(role, old, new)
    os.utime(role, LONG_AGO)
    assert status(home, worker) == "proven"
