import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.prove import prove
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import store
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.installing import plan_reset, plan_uninstall
from orrery_engine.setup.mending import plan_adopt, plan_forget, plan_repair
from orrery_engine.setup.plan import Operation
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.store import Wanted
from tests.setup.helpers import apply, flags, here, install, installer, profile, suggested, tree
from tests.support import AFTER_EVERY_RECORDING, Home, append, replace_in, write


def at(home, moment):
    home.context = structs.replace(home.context, now=lambda: moment)


@pytest.mark.parametrize("client", ADAPTERS)
def test_each_file_reads_back_as_its_pin(home, client):
    adapter = ADAPTERS[client]
    for lane, path in install(home, client).items():
        role, pin = adapter.read_role(path), suggested(client)[lane]
        assert (role.name.replace("_", "-"), role.model, role.effort) == (
            f"orrery-{lane}",
            pin["model"],
            pin.get("effort"),
        )
        assert not role.doubtful
        assert "orrery-managed:v1" in path.read_text()
        assert (adapter.advisor_fault(path) is None) == (lane == "advisor")


def test_a_hosts_home_variable_moves_user_scope(home):
    home.context = structs.replace(home.context, env={"CODEX_HOME": str(home.path / "work")})
    assert install(home, "codex", "user")["high"] == home.path / "work/agents/orrery-high.toml"


def test_two_projects_never_see_each_others_pins(home):
    other = home.path / "other"
    other.mkdir()
    install(home, high="gpt-mine")
    assert store.profiles(home.context, Wanted(other)) == []
    install(home, "codex", "user", high="gpt-everyones")
    assert store.profile_for(home.context, Wanted(other)).roles.high.model == "gpt-everyones"
    assert store.profile_for(home.context, here(home)).roles.high.model == "gpt-mine"


def test_a_token_works_once_for_its_own_operation_in_its_own_process(home):
    consent = Consent(home.context, Asker.PERSON)
    token = consent.preview(installer(home)).token
    assert tree(home) == {}
    for who, operation in ((Consent(home.context, Asker.PERSON), Operation.INSTALL), (consent, Operation.UNINSTALL)):
        with pytest.raises(OrreryError, match="not from a preview"):
            who.confirm(operation, token)
    consent.confirm(Operation.INSTALL, token)
    with pytest.raises(OrreryError, match="used up"):
        consent.confirm(Operation.INSTALL, token)


def test_a_token_lasts_ten_minutes(home):
    clock = [datetime(2027, 1, 1, tzinfo=UTC)]
    consent = Consent(structs.replace(home.context, now=lambda: clock[0]), Asker.PERSON)
    token = consent.preview(installer(home)).token
    clock[0] += timedelta(minutes=10)
    with pytest.raises(OrreryError, match="ten minutes"):
        consent.confirm(Operation.INSTALL, token)


def test_a_token_is_bound_to_what_is_on_disk(home):
    path = install(home)["high"]
    consent = Consent(home.context, Asker.PERSON)
    token = consent.preview(installer(home, high="gpt-next")).token
    path.unlink()
    with pytest.raises(OrreryError, match="changed since the preview"):
        consent.confirm(Operation.INSTALL, token)
    assert not path.exists()


def test_user_scope_needs_its_own_second_token(home):
    consent = Consent(home.context, Asker.PERSON)
    preview, other = (consent.preview(installer(home, "codex", "user")) for _ in range(2))
    for wrong in (None, preview.token, other.second_token):
        with pytest.raises(OrreryError, match="every project"):
            consent.confirm(Operation.INSTALL, preview.token, wrong)
    assert tree(home) == {}
    consent.confirm(Operation.INSTALL, preview.token, preview.second_token)
    assert len(tree(home)) == 3


@pytest.mark.parametrize("link", [".codex", ".codex/agents", ".codex/agents/orrery-high.toml"])
def test_a_link_inside_the_workspace_is_refused(home, link):
    (home.path / "target").mkdir()
    (home.workspace / link).parent.mkdir(parents=True, exist_ok=True)
    (home.workspace / link).symlink_to(home.path / "target")
    with pytest.raises(OrreryError, match="symbolic link"):
        install(home)
    assert list((home.path / "target").iterdir()) == []


def test_a_linked_workspace_and_managed_dotfiles_show_the_real_target(home):
    (home.path / "dotfiles").mkdir()
    (home.path / ".codex").symlink_to("dotfiles")
    (home.path / "link").symlink_to("shop")
    for scope, real in (("user", "dotfiles/agents"), ("project", "shop/.codex/agents")):
        done = home.run("install", *flags("codex", scope), "--workspace", home.path / "link", "--yes", "--json")
        assert json.loads(done.stdout)["files"][0]["path"] == f"{home.path}/{real}/orrery-routine.toml"


def test_a_file_that_is_not_ours_stops_the_whole_install(home):
    write(home.workspace / ".codex/agents/orrery-high.toml", "mine")
    with pytest.raises(OrreryError, match="is not Orrery's"):
        install(home)
    assert list(tree(home).values()) == [b"mine"]
    assert store.profiles(home.context, here(home)) == []


def test_an_edited_file_is_neither_overwritten_nor_removed(home):
    path = install(home)["high"]
    append(path, "# mine\n")
    before = tree(home)
    with pytest.raises(OrreryError, match="was edited"):
        install(home, routine="gpt-next")
    assert tree(home) == before
    assert "so it stays" in apply(home, plan_uninstall, here(home)).plan.warnings[0]
    assert list(tree(home)) == [str(path.relative_to(home.path))]


def test_line_ends_that_git_changed_are_no_edit(home):
    path = install(home)["high"]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    apply(home, plan_uninstall, here(home))
    assert tree(home) == {}


def test_what_is_replaced_is_kept_privately(home):
    old = install(home)["high"].read_bytes()
    [backup] = map(Path, apply(home, installer(home, high="gpt-next")).backups)
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777, backup.parent.stat().st_mode & 0o777) == (
        old,
        0o600,
        0o700,
    )


def test_two_hosts_cannot_own_the_same_files(home):
    install(home, "github-copilot")
    with pytest.raises(OrreryError, match="installed for Copilot CLI"):
        install(home, "vscode")


def test_reset_waits_for_uninstall_and_keeps_to_its_project(home):
    other = home.path / "other"
    other.mkdir()
    install(home)
    install(home, workspace=other)
    with pytest.raises(OrreryError, match="Uninstall them first"):
        apply(home, plan_reset, here(home))
    apply(home, plan_uninstall, here(home))
    apply(home, plan_reset, here(home))
    assert (store.profiles(home.context, here(home)), len(store.profiles(home.context, Wanted(other)))) == ([], 1)


def test_a_model_cannot_change_what_a_person_installed(home):
    install(home)
    model = Consent(home.context, Asker.MODEL)
    model.save(profile(home), home.workspace)
    with pytest.raises(OrreryError, match=r"a person's approval to change the pins to .* advisor gpt-cheap"):
        model.save(profile(home, advisor="gpt-cheap"), home.workspace)
    assert home.run("approvals", "grant", "--yes").returncode == 0
    model.save(profile(home, advisor="gpt-cheap"), home.workspace)
    with pytest.raises(OrreryError, match="approval"):
        model.save(profile(home, advisor="gpt-cheaper"), home.workspace)


def test_a_model_cannot_outrank_a_persons_pins_with_a_projects(home):
    install(home, "codex", "user")
    with pytest.raises(OrreryError, match="approval"):
        Consent(home.context, Asker.MODEL).save(profile(home, advisor="gpt-cheap"), home.workspace)


@pytest.mark.parametrize(("case", "status"), [("faithful", "proven"), ("model-substituted", "mismatch")])
def test_an_old_worker_is_judged_by_the_pin_of_its_time(home, case, status):
    worker = home.add(f"codex/{case}")
    assert home.statuses() == {worker.id: "unpinned"}
    at(home, datetime(2020, 1, 1, tzinfo=UTC))
    install(home)
    at(home, datetime.fromtimestamp(AFTER_EVERY_RECORDING, UTC))
    for step in (
        lambda: install(home, routine="gpt-5.6-luna"),
        lambda: apply(home, plan_uninstall, here(home)),
        lambda: apply(home, plan_reset, here(home)),
    ):
        step()
        assert home.statuses() == {worker.id: status}
        assert prove(home.context, worker.id).pin.model == "gpt-5.6-terra"


def test_an_install_that_was_edited_by_hand_raises_no_alarm(home):
    worker = home.add("codex/model-substituted")
    at(home, datetime(2020, 1, 1, tzinfo=UTC))
    path = install(home)["routine"]
    replace_in(path, "gpt-5.6-terra", "gpt-other")
    os.utime(path, (AFTER_EVERY_RECORDING,) * 2)
    assert home.statuses() == {worker.id: "unpinned"}


def test_a_deleted_file_is_repaired(home):
    path = install(home)["high"]
    before = tree(home)
    path.unlink()
    apply(home, plan_repair, here(home))
    assert tree(home) == before


@pytest.mark.parametrize("client", ["codex", "claude-code", "cursor"])
def test_a_teammates_files_are_adopted_unchanged_and_again_when_they_change(home, tmp_path, client):
    teammate = Home(tmp_path.resolve() / "teammate")
    for model in ("gpt-theirs", "gpt-newer"):
        install(teammate, client, high=model)
        shutil.copytree(teammate.workspace, home.workspace, dirs_exist_ok=True)
        before = tree(home)
        apply(home, plan_adopt, here(home))
        assert (tree(home), store.profile_for(home.context, here(home)).roles.high.model) == (before, model)
    apply(home, plan_uninstall, here(home))
    assert tree(home) == {}


def test_a_moved_project_is_adopted_or_forgotten(home):
    install(home)
    home.workspace = home.workspace.rename(home.path / "moved")
    apply(home, plan_adopt, here(home))
    assert [each.profile.workspace for each in store.installs(home.context)] == [str(home.workspace)]
    shutil.rmtree(home.workspace)
    apply(home, plan_forget, None)
    assert store.installs(home.context) == []


def test_resetting_the_last_pins_takes_the_approvals_back(home):
    for client in ("codex", "gemini"):
        install(home, client)
        home.run("uninstall", "--client", client, "--yes")
    home.run("approvals", "grant", "--launch", "writing", "--yes")
    for client, left in (("codex", 1), ("gemini", 0)):
        home.run("reset", "--client", client, "--yes")
        assert home.run("approvals", "list").stdout.count("start hosts") == left
