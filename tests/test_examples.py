"""The manual's examples: each command line must parse, and each page's examples run in order."""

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
from tests.sessions.logs import add_chat
from tests.setup.helpers import flags
from tests.support import BIN

# Runs a script in a terminal, and answers every question with y.
AGREEABLE = """
import os, sys
from tests.terminal import Terminal
with Terminal(["bash", "-ec", sys.argv[1]], dict(os.environ), cwd=os.getcwd()) as terminal:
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


def walk_through(home, page, script, before="", after="", swaps=None):
    """`swaps` fill in placeholders, and keep a host from waiting for a person. Gives what the terminal showed."""
    text = "".join(blocks(DOCS / page))
    for old, new in (swaps or {}).items():
        assert old in text
        text = text.replace(old, new)
    host = Codex(home.path, home.workspace)
    host.invite(host, GPT, "gpt-5.6-terra")
    host.invite(ClaudeCode(home.path, home.workspace), CLAUDE)
    (home.path / "bin/orrery").symlink_to(BIN / "orrery")
    env = {"ORRERY_HOME": str(home.context.state), "PYTHONPATH": str(REPOSITORY)}
    done = host.run_command(
        script, [BIN / "python", "-c", AGREEABLE, f"{before}\n{text}\n{after}"], env=env, timeout=200
    )
    assert done.code == 0, done.stdout
    return done.stdout


def states(home):
    return [run.state for run in store.latest(home.context, None, 9)]


def test_a_first_run(tmp_path):
    home = open_shop(tmp_path)
    walk_through(home, "first-run.md", {"gpt-5.6-terra": WORK, GPT: [Say(SHIP)]})
    assert git(home, "status", "--short") == "A  total.py\n?? __pycache__/\n?? task.md\n"
    assert (states(home), home.run("approvals", "list", "--json").stdout) == (["accepted"], "[]\n")


def test_from_a_delegation_and_a_council_to_a_receipt(tmp_path):
    home = open_shop(tmp_path)
    assert home.run("install", *flags("codex"), "--yes").returncode == 0
    rounds = [vote("", "SQLite", "No")] * 3
    gpt = [Say("Yes."), Say("Fixed."), *rounds, Say(spec_file(home).read_text()), Say(SHIP)]
    walk_through(home, "council.md", {"gpt-5.6-terra": WORK, GPT: gpt, CLAUDE: [Say("Fine."), *rounds]})
    assert states(home) == ["accepted"]


def test_the_readme(tmp_path):
    home = open_shop(tmp_path)
    assert home.run("install", *flags("codex"), "--yes").returncode == 0
    swaps = {"make ": "# make ", "orrery-tui": "# orrery-tui", "task.md": str(spec_file(home))}
    swaps["prove ID"] = f"prove {home.add('claude-code/faithful', pinned=True).id}"
    rounds = [vote("", "REST")] * 3
    script = {"gpt-5.6-terra": WORK, GPT: [Say(SHIP), *rounds], CLAUDE: rounds}
    shown = walk_through(home, "../README.md", script, swaps=swaps)
    assert ("agreed REST or gRPC?: REST" in shown, states(home)) == (True, ["accepted"])


def test_setup(tmp_path):
    home = open_shop(tmp_path)
    swaps = {"copilot ": "# copilot ", "DIR": "~/market"}  # Copilot CLI loads it in `make test-hosts`.
    swaps["codex plugin"] = "codex -c features.plugins=true plugin"  # The rig turns them off.
    shown = walk_through(home, "setup.md", {}, "orrery connect --plugin ~/market", "claude plugin list", swaps)
    assert "The MCP server is registered" in shown
    assert "orrery@orrery" in shown.rpartition("Installed plugins")[2]


def test_the_commit_hook(tmp_path):
    home = open_shop(tmp_path)
    after = "echo mine > a.txt; git add a.txt; git commit -m No || orrery gate --staged --waive Mine; git commit -m Yes"
    walk_through(home, "runs.md", {}, after=after)
    assert git(home, "log", "--format=%s") == "Yes\nOpen the shop\n"


def test_an_unconfined_check(tmp_path):
    assert "run `make test`, NOT confined" in walk_through(
        open_shop(tmp_path), "confinement.md", {}, swaps={"CMD": "'make test'"}
    )


def test_memory(tmp_path):
    home = open_shop(tmp_path)
    walk_through(home, "memory.md", {})
    exported, [kept] = (home.workspace / "MEMORY.md").read_text(), home.path.glob("vault/orrery/*/*.md")
    assert ("Decimal" in exported, "Staging" in exported, "Decimal" in kept.read_text()) == (True, False, True)


def test_accounts(tmp_path):
    swaps = {"orrery shell-init fish": "# fish", "--client claude ": "--client claude -- --help "}
    swaps |= {"claude --resume": "claude --version", "orrery sandbox set-env": "echo hush | orrery sandbox set-env"}
    swaps["orrery exit"] = 'echo "in $ORRERY_SANDBOX: $TRACKER_TOKEN"; orrery exit'
    shown = walk_through(open_shop(tmp_path), "accounts.md", {}, swaps=swaps)
    assert ("in client: hush" in shown, shown.strip().endswith("uses work on claude-code.")) == (True, True)


def test_sessions(tmp_path):
    home = open_shop(tmp_path, Makefile="test:\n\t@echo tested in $$ORRERY_SANDBOX\n")
    for number, session in enumerate(("5f0c2a9e-7d41-4b6a-9c35-0e8f1b2d3a47", "b81d330b-3e52-46e4-b957-a8408690f291")):
        add_chat(home, session, minutes_ago=number)
    before = "orrery account add work --client claude --no-login; orrery sandbox create client"
    swaps = {"resume 2": "resume 2 -- --version", "--effort high": "--effort high --version"}
    swaps |= {"orrery resume   ": "# ", "work claude": "work claude --version"}
    shown = walk_through(home, "sessions.md", {}, before, swaps=swaps)
    assert (shown.count("(Claude Code)"), "tested in client" in shown) == (3, True)
