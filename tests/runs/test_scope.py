"""The scope gate, in the situations that real repositories are in."""

import os
import shutil
import time

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.runs import gates, progress, reverting
from orrery_engine.runs.packets import review_packet
from orrery_engine.runs.receipt import receipt_of
from orrery_engine.runs.records import Scoped
from tests.runs.shop import GOOD, git
from tests.support import append, write


def commit(shop, files=None, cwd=None):
    for name, text in (files or {}).items():
        write((cwd or shop.workspace) / name, text)
    git(shop, "add", "-A", cwd=cwd)
    git(shop, "commit", "-qm", "More", cwd=cwd)


def sols_packet(parent):
    return review_packet(parent.context, parent.run, "final", 10**6)


def test_earlier_edits_are_not_the_workers_but_sol_sees_those_that_the_receipt_covers(shop, parent):
    append(shop.workspace / "README.md", "Mine.\n")
    append(shop.workspace / "cart.py", "EARLIER = 1\n")
    write(shop.workspace / "scratch.txt", "Mine.\n")
    git(shop, "add", "README.md")
    before = {path: path.read_bytes() for path in (shop.workspace / ".git").rglob("*") if path.is_file()}
    parent.open(files=["cart.py"])
    parent.work({"cart.py": "ITEMS = []\nEARLIER = 1\nLATER = 2\n"})
    assert list(parent.verify().contents) == ["cart.py"]
    change, earlier = sols_packet(parent).split("from before the run")
    assert ("+LATER" in change, "+EARLIER" in change, "+EARLIER" in earlier) == (True, False, True)
    parent.review()
    parent.accept()
    assert {path: path.read_bytes() for path in (shop.workspace / ".git").rglob("*") if path.is_file()} == before


def test_nothing_that_the_repository_configures_is_run(shop, parent):
    trap = write(shop.path / "trap", f"#!/bin/sh\ntouch {shop.path}/sprung\ncat\n")
    trap.chmod(0o755)
    commit(shop, {".gitattributes": "* filter=a.b diff=x\n"})
    for key in ("filter.a.b.clean", "filter.a.b.smudge", "core.fsmonitor", "diff.x.textconv", "diff.external"):
        git(shop, "config", key, trap)
    for hook in ("post-index-change", "post-checkout"):
        shutil.copy(trap, shop.workspace / ".git/hooks" / hook)
    parent.open(files=["cart.py"])
    parent.work({"cart.py": "ITEMS = [1]\n"})
    assert (parent.finish().state, (shop.path / "sprung").exists()) == ("accepted", False)
    git(shop, "status")
    assert (shop.path / "sprung").exists()


def test_commits_and_a_change_of_branch_hide_nothing(shop, parent):
    append(shop.workspace / "README.md", "Mine, and swept into the worker's commit.\n")
    parent.open()
    git(shop, "switch", "-qc", "feature")
    parent.work({"total.py": GOOD, "cart.py": None}, shell=lambda: commit(shop))
    run = parent.verify()
    assert (list(run.contents), run.last(Scoped).strays, run.last(Scoped).unclaimed) == (["total.py"], ["cart.py"], [])
    parent.work({"cart.py": "ITEMS = []\n"})
    assert parent.finish().state == "accepted"


def test_a_repository_with_no_commit(shop, parent):
    shutil.rmtree(shop.workspace / ".git")
    with pytest.raises(OrreryError, match="not in a git repository"):
        parent.open()
    git(shop, "init", "-q")
    parent.open()
    parent.work(shell=lambda: commit(shop))
    assert list(parent.finish().contents) == ["total.py"]


def test_every_kind_of_change_is_seen_covered_and_reverted(shop, parent):
    source = shop.workspace / "src"
    commit(shop, {"src/old name.py": "a\n", "src/run.sh": "b\n", "src/was_a_file": "c\n", "src/folder/d": "d\n"})
    write(source / "draft.py", "uncommitted\n")

    def upheaval():
        (source / "old name.py").rename(source / "né\nw.py")
        (source / "run.sh").chmod(0o755)
        (source / "link").symlink_to("/nowhere")
        (source / "was_a_file").unlink()
        write(source / "was_a_file/inner", "e\n")
        shutil.rmtree(source / "folder")
        write(source / "folder", "f\n")
        (source / "draft.py").unlink()

    parent.open(files=["src/"])
    parent.work({}, shell=upheaval)
    assert len(parent.verify().contents) == 9
    progress.stop(shop.context, parent.id, "No.")
    assert shop.run("runs", parent.id, "--revert", "--yes").returncode == 0
    assert (git(shop, "status", "--short"), (source / "draft.py").read_text()) == ("?? src/draft.py\n", "uncommitted\n")
    parent.open(files=["src/"])
    parent.work({}, shell=upheaval)
    parent.finish()
    commit(shop)
    assert shop.run("gate", "HEAD").returncode == 0


def test_submodules(shop, parent):
    library = shop.path / "library"
    git(shop, "init", "-q", library)
    commit(shop, {"a.py": "a\n", "b.py": "b\n"}, library)
    git(shop, "submodule", "add", "-q", library, "lib")
    commit(shop)
    parent.open(files=["lib/a.py"])
    parent.work({"lib/a.py": "A\n", "lib/b.py": "B\n"}, shell=lambda: commit(shop, cwd=shop.workspace / "lib"))
    assert parent.verify().setback == "out of scope: the worker wrote lib/b.py"
    parent.work({"lib/b.py": "b\n"})
    assert list(parent.finish().contents) == ["lib/a.py"]
    assert "-a\n+A" in shop.run("runs", parent.id, "--diff").stdout
    git(shop, "add", "lib")
    assert "  lib/b.py\n" in shop.run("gate", "--staged").stdout
    commit(shop, cwd=shop.workspace / "lib")
    git(shop, "add", "lib")
    assert shop.run("gate", "--staged").returncode == 0


@pytest.mark.parametrize("committed_as", ["\n", "\r\n"])
def test_crlf(shop, parent, committed_as):
    commit(shop, {"cart.py": f"a{committed_as}b{committed_as}"})
    git(shop, "config", "core.autocrlf", "true")
    for name in ("cart.py", "README.md"):
        (shop.workspace / name).unlink()
    git(shop, "checkout", ".")
    parent.open(files=["cart.py"])
    os.utime(shop.workspace / "README.md", (1, 1))
    parent.work({"cart.py": "a\r\nB\r\n"})
    assert parent.finish().state == "accepted"
    assert "\n a\n-b\n+B\n" in shop.run("runs", parent.id, "--diff").stdout
    git(shop, "add", "-A")
    assert shop.run("gate", "--staged").returncode == 0


@pytest.mark.skipif(not shutil.which("git-lfs", path="/usr/bin:/bin"), reason="git-lfs is not installed")
def test_lfs(shop, parent):
    git(shop, "lfs", "install", "--local")
    git(shop, "lfs", "track", "*.bin")
    commit(shop, {"model.bin": "weights\0", "other.bin": "other\0"})
    parent.open(files=["model.bin"])
    os.utime(shop.workspace / "other.bin", (1, 1))
    parent.work({"model.bin": "worse\0"})
    progress.stop(shop.context, parent.id, "No.")
    reverting.revert(shop.context, parent.id, reverting.plan_revert(shop.context, parent.id))
    assert (shop.workspace / "model.bin").read_text() == "weights\0"
    parent.open(files=["model.bin"])
    parent.work({"model.bin": "better\0"})
    assert parent.finish().state == "accepted"
    git(shop, "add", "-A")
    assert shop.run("gate", "--staged").returncode == 0


def test_a_file_that_git_is_told_to_overlook_is_seen_and_an_ignored_write_is_shown(shop, parent):
    commit(shop, {".gitignore": "*.local\n"})
    parent.open()
    git(shop, "update-index", "--assume-unchanged", "cart.py")
    parent.work({"total.py": GOOD, "cart.py": "x\n", "settings.local": "y\n"})
    scoped = parent.verify().last(Scoped)
    assert (scoped.strays, scoped.unseen_writes) == (["cart.py"], ["settings.local"])


def test_an_outside_change_waits_until_it_is_undone_or_claimed(shop, parent):
    parent.open()
    parent.work(shell=lambda: [write(shop.workspace / name, "x") for name in ("a.txt", "b.txt", "__pycache__/c.pyc")])
    assert gates.claimable(parent.verify()) == ["a.txt", "b.txt"]
    (shop.workspace / "a.txt").unlink()
    assert (gates.claimable(parent.verify()), parent.run.round) == (["b.txt"], 1)
    assert "The run owns total.py" in shop.run("runs", parent.id, "--claim", "total.py").stderr
    assert "no terminal" in shop.run("runs", parent.id, "--claim").stderr
    assert shop.run("runs", parent.id, "--claim", "b.txt").returncode == 0
    assert [file.path for file in receipt_of(parent.finish()).files] == ["total.py"]


def test_runs_overlap_in_time_only_on_other_files_and_launder_nothing(shop, parent):
    first = parent.open()
    with pytest.raises(OrreryError, match=f"{first} .* also owns total.py"):
        parent.open(files=["total.py"])
    write(shop.workspace / "cart.py", "changed before the second run opened\n")
    parent.open(files=["cart.py", "README.md"])
    parent.work({"README.md": "# Ours\n"})
    parent.finish()
    parent.id = first
    parent.work()
    assert gates.claimable(parent.verify()) == ["cart.py"]


def test_the_parents_own_work_does_not_pass_as_the_workers(shop, parent):
    parent.open()
    parent.work({}, shell=lambda: None)
    os.utime(write(shop.workspace / "total.py", GOOD), (time.time() + 1,) * 2)
    assert "the worker wrote nothing" in parent.verify().setback


def test_weakened_checks_are_shown_to_sol_and_the_user(shop, parent):
    commit(shop, {"Makefile": "test:\n\tpytest\n", "test_old.py": "def test_old():\n    pass\n"})
    parent.open(files=["."])
    skipped = (shop.workspace / "test_total.py").read_text().replace("    def", "    @unittest.skip('no')\n    def")
    parent.work({"Makefile": "test:\n\ttrue\n", "test_old.py": None, "test_total.py": skipped})
    flags = [
        "test_total.py adds 1 skip",
        "test_old.py deletes test_old",
        "Makefile, which defines the checks, is changed",
    ]
    assert receipt_of(parent.finish()).notes == flags
    assert all(flag in sols_packet(parent) for flag in flags)


def test_more_work_after_ship_goes_back_to_the_scope(parent):
    parent.open()
    parent.work()
    parent.verify()
    parent.review()
    parent.agent("routine", {"extra.py": "x\n"})
    with pytest.raises(OrreryError, match="has done more since"):
        parent.accept()
    assert parent.verify().setback == "out of scope: the worker wrote extra.py"


def test_a_run_that_has_ended_excuses_only_what_it_left(shop, parent):
    first = parent.open()
    progress.stop(shop.context, parent.open(files=["test_total.py"]), "No.")
    parent.id = first
    parent.work(shell=lambda: write(shop.workspace / "test_total.py", "pass\n"))
    assert gates.claimable(parent.verify()) == ["test_total.py"]


def test_what_the_workers_own_run_of_the_checks_left_is_a_by_product(shop, parent):
    parent.open(verification=["echo same > junit.xml"])
    parent.work(shell=lambda: write(shop.workspace / "junit.xml", "same\n"))
    assert receipt_of(parent.finish()).notes == ["By-products, not covered: junit.xml"]


def test_revert_gives_back_work_that_the_worker_strayed_over_and_spares_an_ignored_file(shop, parent):
    commit(shop, {"src/.gitignore": ".env\n"})
    write(shop.workspace / "src/.env", "SECRET=1\n")
    write(shop.workspace / "README.md", "Hours of work.\n")
    parent.open(files=["src"])
    parent.work({"src/.gitignore": "*.log\n", "README.md": "Gone.\n"})
    parent.verify()
    assert "SECRET" not in shop.run("runs", parent.id, "--diff").stdout
    progress.stop(shop.context, parent.id, "No.")
    assert shop.run("runs", parent.id, "--revert", "--yes").returncode == 0
    assert [(shop.workspace / name).read_text() for name in ("README.md", "src/.env")] == [
        "Hours of work.\n",
        "SECRET=1\n",
    ]


def test_a_listed_link_stands_for_its_file(shop, parent):
    (shop.workspace / "NOTES.md").symlink_to("README.md")
    parent.open()
    parent.work({"README.md": "# Notes\n"})
    assert list(parent.finish().contents) == ["README.md"]


def test_a_range_is_covered_only_from_its_base_and_a_merge_brings_nothing_new(shop, parent):
    git(shop, "switch", "-qc", "feature")
    commit(shop, {"total.py": "UNSEEN = 1\n"})
    parent.open()
    parent.work({"total.py": "UNSEEN = 1\n" + GOOD})
    parent.finish()
    commit(shop)
    assert [shop.run("gate", commits).returncode for commits in ("HEAD", "main..HEAD")] == [0, 1]
    shop.run("gate", "HEAD~1", "--waive", "Mine.")
    assert shop.run("gate", "main..HEAD").returncode == 0
    git(shop, "switch", "-q", "main")
    commit(shop, {"theirs.py": "x\n"})
    git(shop, "switch", "-q", "feature")
    git(shop, "merge", "--no-commit", "main")
    assert shop.run("gate", "--staged").returncode == 0
