"""What `shell-init` adds to a shell's start, against a bare interpreter."""

import shutil
import subprocess
import time
from functools import partial

from tests.benchmarks.measure import BIN, bare_python, environment, ratio, take_turns

STARTS = {
    "bash": ("--norc", 'eval "$(orrery shell-init bash)"'),
    "zsh": ("-f", 'eval "$(orrery shell-init zsh)"'),
    "fish": ("--no-config", "orrery shell-init fish | source"),
}


def start(home, state):
    env = environment(home, state)
    env["PATH"] = f"{BIN}:{env['PATH']}"

    idle = bare_python(home)

    def seconds(*command):
        started = time.perf_counter()
        subprocess.run(command, env=env, cwd=home, check=True)
        return time.perf_counter() - started

    for shell, (flag, line) in STARTS.items():
        if shutil.which(shell):
            commands = (shell, flag, "-c", line), (shell, flag, "-c", "true"), (idle, "-c", "pass")
            ours, bare, python = take_turns(25, *(partial(seconds, *command) for command in commands))
            yield ratio(f"shell-init {shell} / python -c pass", ours - bare, python, 5)
