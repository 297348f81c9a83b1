"""A kill, or a full disk, at each step of each operation that writes. Setup's are in tests/setup."""

import itertools
import os
import shutil
from contextlib import suppress

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.jobs import control
from orrery_engine.runs import finding
from tests.faults import operations
from tests.faults.cutting import FAULTS, Cut, arm
from tests.runs.parent import Parent
from tests.runs.shop import open_shop

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


KINDS = [kind for kind in vars(operations).values() if isinstance(kind, type) and hasattr(kind, "holds")]


def cut_short(operation, cut):
    if (child := os.fork()) == 0:
        code = 1
        try:
            operation.parent.context.env.update(cut.env)
            arm(cut.env)
            with suppress(OSError, OrreryError):  # Both reach the user as a message.
                operation.do()
            code = 0
        finally:
            os._exit(code)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != 1, "It failed with something other than a message."
    for job in control.running_jobs(operation.parent.context):
        assert control.wait(operation.parent.context, job, 60)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_lost_and_doing_it_again_finishes_it(tmp_path, monkeypatch, kind, fault):
    monkeypatch.setattr(finding, "LOG_LAG_SECONDS", ())
    home, saved = open_shop(tmp_path), tmp_path / "saved"
    if issubclass(kind, operations.CreateTeam | operations.JoinTeam) and not home.context.find_program("syncthing"):
        pytest.skip("Syncthing is not installed")
    monkeypatch.chdir(home.workspace)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    operation = kind(Parent(home))
    shutil.copytree(home.path, saved, symlinks=True)
    for step in itertools.count():
        cut_short(operation, cut := Cut(home.path, step, fault))
        with suppress(OrreryError):  # It may have been done already.
            operation.do()
        assert operation.holds(), f"after step {step}"
        if not cut.was_reached:
            break
        shutil.rmtree(home.path)
        shutil.copytree(saved, home.path, symlinks=True)
        os.chdir(home.workspace)
    assert step > 0
