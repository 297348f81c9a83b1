"""A kill, or a full disk, at each step of a delegation and of a council, in the command and in its jobs."""

import itertools
import subprocess
import sys

import pytest

from orrery_engine.core.context import Context
from orrery_engine.council import errands
from orrery_engine.jobs import control
from tests.faults.cutting import FAULTS, Cut
from tests.rig import Codex, Say
from tests.rig.runner import REPOSITORY
from tests.runs.shop import open_shop
from tests.support import BIN

MODELS = ("gpt-5.6-sol", "gpt-6-astra")
PROMPT = "Which?\nWords that the ledger never keeps."
COMMANDS = {
    "delegate": ["delegate", "--name", "one", "--model", MODELS[0], PROMPT],
    "magi": ["magi", "Which?", "--rounds", "1", *(f"--member=codex={model}" for model in MODELS)],
}
# A council's members take the steps of a delegate, so a sample of them is enough.
STRIDES = {"delegate": 1, "magi": 3}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", COMMANDS)
def test_it_says_how_it_ended_leaves_nothing_at_work_and_can_be_asked_again(tmp_path, name, fault):
    home = open_shop(tmp_path)
    host = Codex(home.path, home.workspace)
    host.invite(host, *MODELS)
    script = {model: [Say("POSITION 1: This | Because.")] * 200 for model in MODELS}
    env = {"ORRERY_HOME": str(home.context.state), "PYTHONPATH": str(REPOSITORY)}
    done = host.run_command(script, [sys.executable, "-m", "tests.faults.test_launches", name, fault], env, 400)
    assert done.code == 0, done.stderr


def cut_at_each_step(name, fault):
    """Runs beside the scripted model."""
    context, command = Context.of_process(), [BIN / "orrery", *COMMANDS[name]]
    subprocess.run(command, check=True)
    [first] = errands.latest(context, None, 9)
    for step in itertools.count(0, STRIDES[name]):
        cut = Cut(context.home, step, fault)
        done = subprocess.run(command, env=context.env | cut.env, capture_output=True, text=True)
        while running := control.running_jobs(context):
            assert control.wait(context, running[0], 60)
        errand, state, reason = errands.latest(context, None, 1)[0]
        answered = sum(each.counts and each.round == errand.rounds for each in errand.answers) == len(errand.members)
        seen = (step, done.returncode, done.stderr, state, reason)
        assert not any(word in f"{done.stderr}{reason}" for word in ("Traceback", "Unexpected")), seen
        assert answered if done.returncode == 0 or state == "done" else reason, seen
        assert list(context.state.glob("jobs/*.files")) == [], seen
        if not cut.was_reached:
            break
    assert (step > 9, done.returncode) == (True, 0), seen
    assert errands.load(context, first.errand.id).answers[0] == first.errand.answers[0]
    assert not any(b"never keeps" in path.read_bytes() for path in context.state.rglob("*") if path.is_file())


if __name__ == "__main__":
    cut_at_each_step(*sys.argv[1:])
