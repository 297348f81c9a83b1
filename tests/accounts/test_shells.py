"""The shell function and its completion, in the real shells."""

import shutil
import subprocess
import sys

import pytest

from orrery_engine.accounts import managing
from tests.support import BIN
from tests.terminal import Terminal

NAME = """my "box" it's $(touch ran) `touch ran` \\"""
VALUE = f"{NAME}\n(touch ran); * ! é\\'\n"
START = {
    "bash": (["--norc", "--noprofile"], 'set -u; eval "$(orrery shell-init bash)"'),
    "zsh": (["-f"], 'eval "$(orrery shell-init zsh)"'),
    "fish": (["--no-config"], "orrery shell-init fish | source"),
}


@pytest.fixture(params=START)
def shell(request, home):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    managing.add_account(home.context, "codex", NAME)
    managing.create_sandbox(home.context, NAME)
    managing.change_variables(home.context, NAME, {"NEW": VALUE, "OLD": "", "PATH": "/usr/bin:/bin"})
    return request.param


def environment(home):
    given = {"PATH": f"{BIN}:/usr/bin:/bin", "LANG": "C.UTF-8", "NAME": NAME, "OLD": VALUE, "OPENAI_API_KEY": VALUE}
    return home.context.child_env() | given


def test_text_stays_text_and_exit_restores_everything(home, shell):
    steps = ["true", 'orrery account use "$NAME"', 'orrery enter "$NAME" --json', "orrery exit", "orrery exit"]
    script = [START[shell][1], *(f"{step}; env -0 > env{number}" for number, step in enumerate(steps))]
    script += ["orrery enter --help", "orrery enter nowhere || echo refused"]
    command = [shell, *START[shell][0], "-c", "\n".join(script)]
    done = subprocess.run(command, env=environment(home), cwd=home.path, capture_output=True, text=True, timeout=60)
    first, account, inside, outside, last = (
        dict(entry.split("=", 1) for entry in (home.path / f"env{number}").read_text().split("\0")[:-1])
        for number in range(len(steps))
    )
    assert (inside["NEW"], inside["OLD"], inside["ORRERY_SANDBOX"]) == (VALUE, "", NAME)
    assert ("OPENAI_API_KEY" in account, "CODEX_HOME" in account) == (False, True)
    assert (outside, last) == (account, first)
    assert ("Usage:" in done.stdout, done.stdout.endswith("refused\n"), done.stderr.count("\n")) == (True, True, 1)
    assert not (home.path / "ran").exists()


def test_tab_completes_commands_and_quotes_names(home, shell):
    flags, start = START[shell]
    prelude = "autoload compinit; compinit -uD; " * (shell == "zsh")
    with_job_control = ["/bin/sh", "-c", 'exec "$@" <>"$(tty)"', "sh"]  # Opening it makes the terminal the shell's own.
    with Terminal([*with_job_control, shell, *flags, "-i"], environment(home) | {"TERM": "vt100"}) as terminal:
        terminal.press(f"{prelude}{start}; printf 'is%s\\n' ready\r")
        terminal.wait_for("isready")
        terminal.press("orrery ent\tmy\t\r")
        terminal.wait_for('now uses the sandbox my "box"')
        terminal.press("exit\r")
        terminal.wait_for_exit()
    assert not (home.path / "ran").exists()


def test_shell_init_loads_no_library(home):
    command = [sys.executable, "-X", "importtime", "-m", "orrery_engine", "shell-init", "zsh"]
    done = subprocess.run(command, env=home.context.child_env(), capture_output=True, text=True, check=True)
    assert "function orrery" in done.stdout
    assert not [name for name in ("click", "msgspec") if name in done.stderr]
