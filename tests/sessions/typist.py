"""Plays a person at a terminal. It is a program, so that it can run beside the rig's model server."""

import json
import os
import sys

from tests.rig.runner import REPOSITORY
from tests.terminal import Terminal

# The terminal's modes before and after, and the exit code.
WATCHED = 'before=$(stty -g); "$@"; code=$?; [ "$before" = "$(stty -g)" ] && echo "restored, exit $code"'
RESTORED = "restored, exit"


def at_a_terminal(host, script, command, *steps, env=None):
    """Each step is what to type, or a command for a second terminal, and then what to wait for."""
    job = json.dumps([["sh", "-c", WATCHED, "sh", *map(str, command)], steps], default=str)
    env = {"PYTHONPATH": str(REPOSITORY), **(env or {})}
    result = host.run_command(script, [sys.executable, "-P", "-m", __name__, job], env=env, timeout=150)
    assert result.code == 0, result.stderr
    return result


def play(command, steps):
    with Terminal(command, os.environ, cwd=os.getcwd()) as terminal:
        for action, awaited in steps:
            if isinstance(action, list):
                with Terminal(action, os.environ, cwd=os.getcwd()) as second:
                    assert second.wait_for_exit() == 0, second.text
            elif action:
                terminal.drain(1)
                terminal.press(action)
                terminal.drain(0.5)  # Enter within a burst of keys would count as pasted.
                terminal.press("\r")
            terminal.wait_for(awaited.replace(" ", r"\s*"), 40)  # Hosts move the cursor in place of a space.
        print(terminal.text)


if __name__ == "__main__":
    play(*json.loads(sys.argv[1]))
