"""A project's memory is found wherever the project is, and only there."""

import shutil

import pytest

from orrery_engine.memory.marks import address_of


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "url",
    [
        "git@example.invalid:team/shop.git",
        "ssh://git@example.invalid:2222/team/shop",
        "https://Example.invalid/team/shop/",
        "https://one:p@ss/word@example.invalid/team/shop.git?token=secret",
    ],
)
def test_every_spelling_of_a_remote_is_one_address(url):
    assert address_of(url) == "example.invalid/team/shop"


def test_the_memory_follows_a_project_as_it_grows(one):
    one.remember("kept")
    one.git("init")
    assert one.texts() == ["kept"]
    one.commit()
    one.git("clone", one.workspace, one.path / "clone")
    one.git("remote", "set-url", "origin", "git@example.invalid:team/shop", cwd=one.path / "clone")
    assert one.texts(one.path / "clone") == ["kept"]  # Though the original was not seen since its first commit.
    one.git("remote", "add", "origin", "https://one:hunter2@example.invalid/team/shop")
    one.git("worktree", "add", one.path / "tree")
    one.git("commit", "--amend", "--allow-empty", "-m", "Another root")
    (one.workspace / "src").mkdir()
    before = contents(one.workspace)
    one.remember("more", one.path / "tree")
    assert one.texts() == one.texts(one.workspace / "src") == ["kept", "more"]
    assert contents(one.workspace) == before
    assert not any(b"hunter2" in content for content in contents(one.context.state).values())


def test_a_shallow_clone_is_known_by_its_remote(one):
    one.commit()
    one.commit("Second")
    one.git("remote", "add", "origin", "git@example.invalid:team/shop.git")
    one.remember("kept")
    one.git("clone", "--depth=1", f"file://{one.workspace}", shallow := one.path / "shallow")
    one.git("remote", "set-url", "origin", "https://example.invalid/team/shop", cwd=shallow)
    assert one.texts(shallow) == ["kept"]


@pytest.mark.parametrize("in_git", [False, True])
def test_it_moves_with_the_folder_and_is_not_left_to_the_next_at_that_path(one, in_git):
    if in_git:
        one.commit()
    one.remember("kept")
    moved = one.workspace.rename(one.path / "moved")
    assert one.texts(moved) == ["kept"]
    shutil.rmtree(moved)
    one.workspace.mkdir()
    assert one.texts() == []


def test_two_memories_that_turn_out_to_be_one_projects_are_read_together(one):
    (other := one.path / "other").mkdir()
    one.commit(cwd=other)
    one.remember("there", other)
    one.remember("here")
    one.git("init")
    one.git("pull", other)
    assert one.texts() == one.texts(other) == ["here", "there"]


def test_clones_on_two_machines_meet_in_one_vault(one, two, tmp_path):
    one.commit()
    two.git("clone", one.workspace, clone := two.path / "another name")
    for person in (one, two):
        person.ask("memory", "storage", tmp_path / "vault")
    one.remember("first")
    two.remember("second", clone)
    assert one.texts() == two.texts(clone) == ["first", "second"]
