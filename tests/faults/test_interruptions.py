"""A kill, or a full disk, at each step of each operation that writes. Setup's are in tests/setup."""

import errno
import itertools
import json
import os
import shutil
import signal
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner

from orrery_engine.cli.group import orrery
from orrery_engine.core.errors import OrreryError
from orrery_engine.runs import finding, progress, store
from orrery_engine.runs.receipt import receipt_of
from tests.runs.parent import Parent
from tests.runs.shop import GOOD, SHIP, open_shop
from tests.support import write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.symlink", "os.link", "sqlite3.connect")
DRAFT = "Hours of uncommitted work.\n"


def command(parent, *arguments):
    where = ["--workspace", parent.workspace] if arguments[0] in ("gate", "approvals") else []
    result = CliRunner().invoke(orrery, list(map(str, [*arguments, *where])), env=parent.context.child_env())
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return result.stdout


class Operation:
    """`do` is interrupted and then done again, after which `holds` must be true."""

    def __init__(self, parent):
        self.parent = parent
        write(parent.workspace / "NOTES.md", DRAFT)
        self.prepare()

    def prepare(self):
        pass

    def work(self):
        self.parent.open()
        self.parent.agent("routine", {"total.py": GOOD, "NOTES.md": "Sums.\n"})


class Open(Operation):
    def do(self):
        self.parent.open()

    def holds(self):
        [run] = store.latest(self.parent.context, None, 9)
        self.parent.id = run.id
        return self.parent.work().state == "scope"


class Prove(Operation):
    prepare = Operation.work

    def do(self):
        self.parent.prove()

    def holds(self):
        return self.parent.run.state == "scope"


class Review(Operation):
    def prepare(self):
        self.work()
        self.parent.prove()
        self.parent.verify()
        self.parent.agent("advisor", says=SHIP)

    def do(self):
        self.parent.hear()

    def holds(self):
        return self.parent.run.state == "accept"


class Accept(Review):
    def prepare(self):
        super().prepare()
        self.parent.hear()

    def do(self):
        self.parent.accept()

    def holds(self):
        return len(receipt_of(self.parent.run).files) == 2 and "all covered" in command(self.parent, "gate")


class Stop(Prove):
    def do(self):
        progress.stop(self.parent.context, self.parent.id, "No.")

    def holds(self):
        command(self.parent, "runs", self.parent.id, "--revert", "--yes")
        return (self.parent.workspace / "NOTES.md").read_text() == DRAFT


class Revert(Operation):
    def prepare(self):
        self.work()
        progress.stop(self.parent.context, self.parent.id, "No.")

    def do(self):
        command(self.parent, "runs", self.parent.id, "--revert", "--yes")

    def holds(self):
        kept = {path.read_text() for path in self.parent.context.state.glob("runs/*/reverted*/*")}
        names = {path.name for path in self.parent.workspace.iterdir()}
        original = {".git", "NOTES.md", "README.md", "cart.py", "test_total.py"}
        return (kept, names, (self.parent.workspace / "NOTES.md").read_text()) == ({GOOD, "Sums.\n"}, original, DRAFT)


class Waive(Operation):
    def do(self):
        command(self.parent, "gate", "--waive", "Mine.")

    def holds(self):
        return "1 by a waiver" in command(self.parent, "gate")


class Grant(Operation):
    def do(self):
        command(self.parent, "approvals", "grant", "--check", "a", "--check", "b", "--yes")

    def holds(self):
        return command(self.parent, "approvals", "list").count("approved") == 2


class Remember(Operation):
    def prepare(self):
        command(self.parent, "memory", "write", "The first note.")

    def do(self):
        command(self.parent, "memory", "write", "The second note.")

    def holds(self):
        return all(f"The {which} note." in command(self.parent, "memory", "read") for which in ("first", "second"))


class MoveMemory(Remember):
    def prepare(self):
        super().prepare()
        super().do()

    def do(self):
        command(self.parent, "memory", "storage", self.parent.home.path / "vault")


class CreateSandbox(Operation):
    def do(self):
        command(self.parent, "sandbox", "create", "one")

    def holds(self):
        command(self.parent, "sandbox", "set-env", "one", "NAME", "value")
        return "NAME" in json.dumps(json.loads(command(self.parent, "sandbox", "info", "one", "--json")))


class RenameSandbox(CreateSandbox):
    def prepare(self):
        command(self.parent, "sandbox", "create", "old")

    def do(self):
        command(self.parent, "sandbox", "rename", "old", "one")


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupted(operation, step, fault):
    """False if it ended before that step. From that step on, every change to the disk meets the fault."""
    if (child := os.fork()) == 0:
        code, steps, reached = 1, itertools.count(), []

        home, last = operation.parent.home, [None]

        def is_a_step(event, arguments):
            """Not scratch files, a folder that exists, or a look at the ledger with nothing changed since the last."""
            if not (event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
                return False
            if not str(arguments[0]).startswith(str(home.path)) or (
                event == "os.mkdir" and os.path.isdir(arguments[0])
            ):
                return False
            last.append(os.stat(arguments[0]).st_mtime_ns if event == "sqlite3.connect" else object())
            return last[-1] != last[-2]

        def watch(event, arguments):
            if is_a_step(event, arguments) and next(steps) >= step:
                reached.append(event)
                fault()

        try:
            sys.addaudithook(watch)
            with suppress(OSError, OrreryError):  # Both reach the user as a message.
                operation.do()
            code = 2 if reached else 0
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code != 1, f"At step {step} it failed with something other than a message."
    return code != 0


@pytest.mark.parametrize("fault", [kill, fill_the_disk])
@pytest.mark.parametrize(
    "kind",
    [Open, Prove, Review, Accept, Stop, Revert, Waive, Grant, Remember, MoveMemory, CreateSandbox, RenameSandbox],
)
def test_nothing_is_lost_and_doing_it_again_finishes_it(tmp_path, monkeypatch, kind, fault):
    monkeypatch.setattr(finding, "LOG_LAG_SECONDS", ())
    home, saved = open_shop(tmp_path), tmp_path / "saved"
    monkeypatch.chdir(home.workspace)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    operation = kind(Parent(home))
    shutil.copytree(home.path, saved, symlinks=True)
    for step in itertools.count():
        was_cut = interrupted(operation, step, fault)
        with suppress(OrreryError):  # It may have been done already.
            operation.do()
        assert operation.holds(), f"after step {step}"
        if not was_cut:
            break
        shutil.rmtree(home.path)
        shutil.copytree(saved, home.path, symlinks=True)
        os.chdir(home.workspace)
    assert step > 0
