"""What a person is told about a run: before tokens are spent, while it waits, and after its project has moved."""

import json
import shutil

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.runs.moving import former_places
from orrery_engine.setup.profile import Asker
from tests.rig import Codex
from tests.runs.parent import Parent
from tests.runs.shop import GOOD, git, open_shop, spec_file
from tests.setup.helpers import flags
from tests.support import write


@pytest.fixture
def parent(tmp_path):
    return Parent(open_shop(tmp_path))


def test_a_check_that_names_no_program_is_refused_before_any_work(parent):
    for commands, refusal in (["true", "pyhton3 -m unittest"], "Did you mean python3"), (["shopcli"], "Install it"):
        with pytest.raises(OrreryError, match=refusal):
            parent.open(verification=commands)
    parent.open(verification=["cd src && anything", "./made", "A=1 anything", "if true; then :; fi", "installed-above"])
    parent.context.env["PATH"] += ":node_modules/.bin"
    parent.open(files=["package.json"], verification=["added-by-the-worker"])


def test_an_overlap_is_refused_before_the_preview(parent):
    parent.open()
    done = parent.home.run("spec", "run", spec_file(parent.home), PATH=f"{Codex.program().parent}:/usr/bin:/bin")
    assert done.stderr.startswith(f"Error: The open run {parent.id}")


def test_a_receipt_notes_a_test_that_was_never_written_and_a_check_that_ran_none(parent):
    parent.open(files=["total.py", "test_total.py", "test_new.py", "NOTES.md"], verification=["echo Ran 0 tests in 0s"])
    parent.work()
    parent.finish()
    assert json.loads(parent.home.run("runs", parent.id, "--json").stdout)["receipt"]["notes"] == [
        "in the specification, and never written: test_new.py",
        "Ran no test: echo Ran 0 tests in 0s",
    ]


def test_the_command_says_what_a_run_needs_next(parent):
    def told(*arguments):
        return parent.home.run("runs", *arguments, cwd=parent.home.path).stdout

    parent.open(asker=Asker.MODEL)
    assert ("shop" in told("--all"), "! waits" in told("--all")) == (True, True)
    assert "Answer with `orrery approvals grant`" in told(parent.id[:5])
    parent.work()
    assert f"`orrery runs {parent.id} --revert` undoes it" in told(parent.id, "--stop")
    told(parent.id, "--revert", "--yes")
    assert ("↶ reverted" in told("--all"), "--revert" in told(parent.id)) == (True, False)
    refusal = parent.home.run("prove", parent.id)
    assert (refusal.returncode, f"`orrery runs {parent.id}`" in refusal.stderr) == (2, True)


def test_an_accepted_run_keeps_its_diff_and_no_copy_of_the_users_files(parent):
    write(parent.workspace / "mine.txt", "Uncommitted.")
    parent.open()
    parent.work()
    assert list(parent.context.state.rglob("mine.txt")) != []
    parent.finish()
    assert list(parent.context.state.rglob("mine.txt")) == []
    assert "+def total" in parent.home.run("runs", parent.id, "--diff").stdout


@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_moved_project_adopts_its_runs_and_their_coverage(parent, scope):
    home = parent.home
    if scope == "project":
        home.run("install", *flags("codex"), "--advisor-native", "--yes")
        write(home.workspace / ".git/info/exclude", ".codex\n")
    parent.open(files=["NOTES.md"])
    parent.work({"NOTES.md": "Stopped.\n"})
    stopped = parent.id
    home.run("runs", stopped, "--stop")
    parent.open(files=["total.py"])
    parent.work({"total.py": GOOD})
    parent.finish()
    home.run("approvals", "grant", "--usual", "--yes")
    git(home, "add", "total.py")
    still_open = parent.open(files=["cart.py"])
    clone = shutil.copytree(home.workspace, home.path / "clone", ignore=shutil.ignore_patterns(".codex"))
    home.workspace = home.workspace.rename(home.path / "moved")

    assert home.run("adopt", "--yes", cwd=clone).returncode == 1
    assert "`orrery adopt` brings its runs along" in home.run("gate", "--staged").stdout
    assert f"`orrery runs {still_open} --stop`" in home.run("adopt", "--yes").stderr
    home.run("runs", still_open, "--stop")
    assert "Approvals are asked again" in home.run("adopt", "--yes").stdout
    assert (home.run("gate", "--staged").returncode, home.run("doctor").stdout.count("is gone")) == (0, 0)
    assert [run["state"] for run in json.loads(home.run("runs", "--json").stdout)] == ["stopped", "accepted", "stopped"]
    assert json.loads(home.run("approvals", "list", "--all", "--json").stdout) == []
    assert (home.run("runs", stopped, "--revert", "--yes").returncode, (home.workspace / "NOTES.md").exists()) == (
        0,
        False,
    )


def test_a_worktree_that_was_removed_has_not_moved(parent):
    home = parent.home
    git(home, "worktree", "add", home.path / "tree")
    main, home.workspace = home.workspace, home.path / "tree"
    parent.open()
    git(home, "worktree", "remove", home.workspace, cwd=main)
    assert former_places(home.context, main) == []
