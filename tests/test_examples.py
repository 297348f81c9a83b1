"""The manual's examples: each command line must parse, and the walk-throughs must run as they are written."""

import re
import shlex

import click
import pytest

from orrery_engine.cli.group import orrery
from orrery_engine.runs import store
from orrery_engine.runs.spec import parse_spec
from tests.manual import DOCS
from tests.real_hosts.test_council import CLAUDE, GPT, vote
from tests.real_hosts.test_runs import WORK
from tests.rig import ClaudeCode, Codex, Say
from tests.rig.runner import REPOSITORY
from tests.runs.shop import SHIP, git, open_shop, spec_file
from tests.setup.helpers import flags
from tests.support import BIN

# Runs a script in a terminal, and answers every question with y.
AGREEABLE = """
import os, sys
from tests.terminal import Terminal
with Terminal(["sh", "-ec", sys.argv[1]], dict(os.environ), cwd=os.getcwd()) as terminal:
    answered = 0
    while terminal.process.poll() is None:
        terminal.drain(0.05)
        if terminal.output.lower().count(b"[y/n]") > answered:
            answered += 1
            terminal.press("y\\r")
    print(terminal.text)
    sys.exit(terminal.process.returncode)
"""


def blocks(page, language="sh"):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_every_command_line_has_real_commands_and_options(page):
    for line in re.findall(r"(?:^|\| )orrery (.*)", "".join(blocks(page)).replace("\\\n", ""), re.MULTILINE):
        command, words = orrery, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command is not None, line
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(words)


def test_the_specification_is_ready():
    assert [parse_spec(text).lane for text in blocks(DOCS / "runs.md", "markdown")] == ["routine"]


def walk_through(home, page, script):
    host = Codex(home.path, home.workspace)
    host.invite(host, GPT, "gpt-5.6-terra")
    host.invite(ClaudeCode(home.path, home.workspace), CLAUDE)
    (home.path / "bin/orrery").symlink_to(BIN / "orrery")
    env = {"ORRERY_HOME": str(home.context.state), "PYTHONPATH": str(REPOSITORY)}
    done = host.run_command(
        script, [BIN / "python", "-c", AGREEABLE, "".join(blocks(DOCS / page))], env=env, timeout=200
    )
    assert (done.code, [run.state for run in store.latest(home.context, None, 9)]) == (0, ["accepted"]), done.stdout


def test_a_first_run(tmp_path):
    home = open_shop(tmp_path)
    walk_through(home, "first-run.md", {"gpt-5.6-terra": WORK, GPT: [Say(SHIP)]})
    assert git(home, "status", "--short") == "A  total.py\n?? __pycache__/\n?? task.md\n"


def test_from_a_delegation_and_a_council_to_a_receipt(tmp_path):
    home = open_shop(tmp_path)
    assert home.run("install", *flags("codex"), "--yes").returncode == 0
    rounds = [vote("", "SQLite", "No")] * 3
    gpt = [Say("Yes."), Say("Fixed."), *rounds, Say(spec_file(home).read_text()), Say(SHIP)]
    walk_through(home, "council.md", {"gpt-5.6-terra": WORK, GPT: gpt, CLAUDE: [Say("Fine."), *rounds]})
