"""Every command on a state folder that is read-only, full, damaged or too new."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from orrery_engine.core.ledger import ledger_path
from orrery_engine.runs import confinement
from tests.runs.parent import Parent
from tests.runs.shop import open_shop, spec_file
from tests.support import BIN


@pytest.fixture
def parent(tmp_path):
    parent = Parent(open_shop(tmp_path))
    parent.open()
    parent.work()
    return parent


def writers(parent):
    return [
        ["runs", parent.id, "--stop"],
        ["approvals", "grant", "--usual", "--yes"],
        ["gate", "--waive", "Mine."],
        ["uninstall", "--yes"],
    ]


def refusals(parent, commands, prefix=(), **options):
    said = []
    for command in commands:
        where = {"env": parent.context.child_env(), "cwd": parent.workspace}
        done = subprocess.run([*prefix, BIN / "orrery", *command], capture_output=True, text=True, **where, **options)
        assert (done.returncode, done.stderr[:7], done.stderr.count("\n")) == (1, "Error: ", 1), (command, done.stderr)
        assert "Unexpected" not in done.stderr
        said.append(done.stderr)
    return said


def test_a_read_only_state_folder(parent):
    if not (shutil.which("bwrap") and confinement.is_available(parent.context)):
        pytest.skip("A read-only mount needs bubblewrap.")
    state = parent.context.state
    commands = [*writers(parent), ["memory", "write", "A note."], ["sandbox", "create", "one"]]
    said = refusals(parent, commands, ["bwrap", "--dev-bind", "/", "/", "--ro-bind", state, state])
    assert all("permissions" in text for text in said)
    assert parent.finish().state == "accepted"


def test_a_disk_that_takes_no_more_bytes(parent):
    commands = [*writers(parent), ["memory", "write", "A note."], ["sandbox", "create", "one"]]
    said = refusals(parent, commands, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert all("free space" in text for text in said), said
    assert parent.finish().state == "accepted"


@pytest.mark.parametrize("harm", ["overwritten", "cut", "newer"])
def test_a_ledger_that_cannot_be_used_is_named_and_left_as_it_is(parent, harm):
    path = ledger_path(parent.context)
    whole = path.read_bytes()
    if harm == "newer":
        with closing(sqlite3.connect(path)) as ledger:
            ledger.execute("PRAGMA user_version = 99")
    else:
        path.write_bytes(b"x" * len(whole) if harm == "overwritten" else whole[:5000])
    harmed = path.read_bytes()
    readers = [["runs"], ["jobs"], ["delegate", "--list"], ["spec", "run", spec_file(parent.home), "--yes"]]
    assert all(str(path) in text for text in refusals(parent, writers(parent) + readers))
    assert path.read_bytes() == harmed
    path.write_bytes(whole)
    assert parent.finish().state == "accepted"
