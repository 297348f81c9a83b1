import json

import pytest
from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import installing
from orrery_engine.setup.connecting import plan_connect
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.installing import plan_reset, plan_uninstall
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.status import setup_status
from orrery_engine.setup.surface import current_surface
from tests.mcp.baseline import BASELINE, definitions
from tests.setup.helpers import apply, approve_instead, flags, here, install, installer, older_surface, profile, tree
from tests.support import BIN, append
from tests.terminal import Terminal


def test_the_surface_is_the_checked_in_one():
    advice = "Every user must approve a changed surface. If you mean it, run `make surface`."
    assert current_surface().tools == definitions(), advice
    assert current_surface().digest == BASELINE.read_text().strip(), advice


def test_the_digest_covers_each_part_of_each_tool_and_every_text():
    surface = current_surface()
    changed = [structs.replace(surface, texts=surface.texts | {path: ""}) for path in surface.texts]
    changed += [
        structs.replace(surface, tools=[surface.tools[0] | {key: ""}, *surface.tools[1:]]) for key in surface.tools[0]
    ]
    assert len({surface.digest, *(each.digest for each in changed)}) == 1 + len(surface.texts) + 5


def test_the_first_setup_approves_and_a_change_blocks_everything(home):
    assert setup_status(home.context, here(home)).approved_tools_digest is None
    install(home)
    assert setup_status(home.context, here(home)).approved_tools_digest == current_surface().digest
    consent = Consent(home.context, Asker.MODEL)
    early = consent.preview(installer(home, high="gpt-next"))
    approve_instead(home, older_surface())
    before = tree(home)
    assert setup_status(home.context, here(home)).status == "tools-changed"
    for attempt in (
        lambda: consent.confirm(early.plan.operation, early.token),
        lambda: consent.save(profile(home), home.workspace),
        lambda: install(home, "claude-code"),
        lambda: apply(home, plan_uninstall, here(home)),
        lambda: apply(home, plan_reset, here(home)),
        lambda: apply(home, plan_connect, ADAPTERS["codex"], home.workspace),
    ):
        with pytest.raises(OrreryError, match="tools-changed"):
            attempt()
    with pytest.raises(OrreryError, match="Only a person"):
        consent.approve_surface(current_surface().digest)
    assert tree(home) == before


def test_no_flag_and_no_pipe_can_approve(home):
    install(home)
    approve_instead(home, older_surface())
    assert home.run("surface", "approve", stdin="y\ny\n").returncode == 1
    assert home.run("surface", "approve", "--yes").returncode == 2
    assert "tools-changed" in home.run("install", *flags("codex"), "--yes").stderr


def test_the_review_puts_permissions_first(home):
    install(home)
    approve_instead(home, older_surface())
    found = json.loads(home.run("surface", "review", "--json").stdout)["differences"]
    assert [(each["kind"], each["subject"], each["permissionBearing"]) for each in found] == [
        ("new tool", "reset_configuration", True),
        ("new argument", "get_preferences: scope", True),
        ("weakened annotation", "save_preferences: destructiveHint", True),
        ("changed instructions", "roles/advisor.md", True),
        ("changed result", "get_setup_status", False),
    ]
    assert "+- Only read. Do not create" in home.run("surface", "review").stdout


def test_one_approval_at_a_terminal_refreshes_every_project(home, monkeypatch):
    other = home.path / "other"
    other.mkdir()
    with monkeypatch.context() as before_the_upgrade:
        before_the_upgrade.setattr(installing, "current_surface", older_surface)
        sols = [
            install(home, client, workspace=place)["advisor"]
            for client, place in (("codex", other), ("kiro", None), ("cursor", None))
        ]
    append(sols[2], "Mine.\n")
    approve_instead(home, older_surface())
    with Terminal([BIN / "orrery", "surface", "approve"], home.context.child_env()) as terminal:
        for question in ("Approve these changes", "Go ahead"):
            terminal.wait_for(question)
            terminal.press("y\n")
        assert terminal.wait_for_exit() == 0
    assert ["Only read." in path.read_text() for path in sols] == [True, True, False]
    assert home.run("uninstall", "--workspace", other, "--yes").returncode == 0
    assert not sols[0].exists()
