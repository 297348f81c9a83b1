"""Jobs, with a run's checks as the work."""

import os
import signal
import time

import psutil
import pytest
from msgspec import structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.jobs import control, records
from orrery_engine.runs import progress, verifying
from orrery_engine.runs.standing import standing
from orrery_engine.setup.profile import Asker
from tests.runs.parent import Parent
from tests.runs.shop import open_shop

# A daemon that has left its parent and its session, and a child that ignores SIGTERM.
STUBBORN = "(setsid sh -c 'echo $$ > ../daemon; exec sleep 100' &); trap '' TERM; echo $$ > ../child; sleep 100"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def parent(tmp_path):
    parent = Parent(open_shop(tmp_path))
    parent.open(verification=[STUBBORN])
    parent.work()
    return parent


def processes_of(parent):
    files = [parent.home.path / name for name in ("child", "daemon")]
    eventually(lambda: all(file.exists() and file.read_text() for file in files))
    return [psutil.Process(int(file.read_text())) for file in files]


def test_stopping_a_run_ends_its_jobs_whole_process_tree(parent):
    job = verifying.verify(parent.context, Asker.PERSON, parent.id)
    started = processes_of(parent)
    assert psutil.Process() not in started[0].parents()
    assert standing(parent.context, parent.id).job_id == job.id
    with pytest.raises(OrreryError, match="still at work"):
        parent.prove()
    progress.stop(parent.context, parent.id, "No.")
    assert list(map(is_gone, started)) == [True, True]
    assert "cancelled" in parent.home.run("jobs").stdout


def test_a_crashed_job_shows_as_interrupted_and_blocks_nothing(parent):
    job = verifying.verify(parent.context, Asker.PERSON, parent.id)
    child, daemon = processes_of(parent)
    os.kill(child.ppid(), signal.SIGKILL)
    assert control.wait(parent.context, job, 10)
    assert "interrupted" in standing(parent.context, parent.id).reason
    daemon.kill()
    assert (is_gone(child), parent.prove().state) == (True, "checks")


def test_a_job_has_a_time_limit(parent):
    job = progress.start_job(parent.context, parent.run, verifying.verification, "Checks", 3, {"asker": "person"})
    started = processes_of(parent)
    assert control.wait(parent.context, job, 30)
    assert (records.load(parent.context, job.id).state, list(map(is_gone, started))) == ("timed-out", [True, True])


def test_a_job_that_cannot_work_says_why(parent):
    job = progress.start_job(parent.context, structs.replace(parent.run, id="r0"), verifying.verification, "C", 9, {})
    assert control.wait(parent.context, job, 30)
    assert records.load(parent.context, job.id).detail.startswith("No run has the id r0.")
