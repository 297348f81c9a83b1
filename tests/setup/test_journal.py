"""A real kill before each system call that changes the disk."""

import itertools
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import journal, store
from orrery_engine.setup.connecting import plan_connect
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.doctor import diagnose, is_healthy
from orrery_engine.setup.installing import plan_uninstall
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.status import setup_status
from tests.setup.helpers import apply, flags, here, install, tree
from tests.support import Home, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
NEXT = dict.fromkeys(("routine", "high", "advisor"), "gpt-next")
OPERATIONS = {
    "install": (lambda home: None, install),
    "update": (install, lambda home: install(home, **NEXT)),
    "uninstall": (install, lambda home: apply(home, plan_uninstall, here(home))),
    "connect": (
        lambda home: write(home.path / ".codex/config.toml", "# mine\n"),
        lambda home: apply(home, plan_connect, ADAPTERS["codex"], home.workspace),
    ),
}


def at_step(step, happen, patch=setattr):
    count = itertools.count()

    def counted(call):
        def wrapper(*arguments, **options):
            if next(count) == step:
                happen()
            return call(*arguments, **options)

        return wrapper

    for module, name in [
        (sqlite3, "connect"),
        *((os, name) for name in ("open", "mkdir", "fsync", "replace", "unlink")),
    ]:
        patch(module, name, counted(getattr(module, name)))


def killed(operation, home, step):
    """False if it ended before that step."""
    if (child := os.fork()) == 0:
        try:
            at_step(step, lambda: os.kill(os.getpid(), signal.SIGKILL))
            operation(home)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def state(home):
    files = {path: content.replace(bytes(home.path), b"") for path, content in tree(home).items()}
    return files, [each.profile.roles for each in store.installs(home.context)], len(store.connections(home.context))


def recover(home):
    Consent(home.context, Asker.PERSON).recover()


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_kill_at_every_step_leaves_all_old_or_all_new(tmp_path, name):
    prepare, operation = OPERATIONS[name]
    reference = Home(tmp_path.resolve() / "reference")
    prepare(reference)
    old = state(reference)
    operation(reference)
    new, outcomes = state(reference), []
    for step in itertools.count():
        home = Home(tmp_path.resolve() / str(step))
        prepare(home)
        if not killed(operation, home, step):
            break
        torn = state(home)
        assert torn in (old, new) or setup_status(home.context, here(home)).pending_recovery
        assert state(home) == torn  # Asking does not recover.
        killed(recover, home, step % 12)
        recover(home)
        assert state(home) in (old, new), step
        assert not journal.is_pending(home.context)
        outcomes.append((torn in (old, new), state(home) == new))
    assert set(outcomes) == {(True, False), (False, False), (True, True)}


def test_a_full_disk_at_any_step_changes_nothing_or_everything(tmp_path, monkeypatch):
    def fail():
        raise OSError(28, "No space left on device")

    for step in range(0, 80, 2):
        home = Home(tmp_path.resolve() / str(step))
        install(home)
        with monkeypatch.context() as patched:
            at_step(step, fail, patched.setattr)
            with suppress(OSError, OrreryError):
                install(home, **NEXT)
        recover(home)
        updated = [b"gpt-next" in content for content in tree(home).values()]
        assert updated == [store.installs(home.context)[0].profile.roles.high.model == "gpt-next"] * 3


def test_recovery_leaves_a_file_that_was_edited_meanwhile(home):
    path = install(home)["routine"]
    for step in itertools.count():
        killed(OPERATIONS["update"][1], home, step)
        if b"gpt-next" in path.read_bytes():
            break
        recover(home)
    path.write_text("mine")
    recover(home)
    assert path.read_text() == "mine"


def test_sixteen_installers_at_once_corrupt_nothing(home):
    def run(number):
        return home.run("install", *flags("claude-code", **dict.fromkeys(NEXT, f"claude-{number}-x")), "--yes")

    with ThreadPoolExecutor(16) as pool:
        assert [(done.returncode, done.stderr) for done in pool.map(run, range(16))] == [(0, "")] * 16
    winner = store.installs(home.context)[0].profile.roles.high.model
    assert [winner.encode() in content for content in tree(home).values()] == [True] * 3
    assert is_healthy(diagnose(home.context, here(home)))
