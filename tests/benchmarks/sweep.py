"""Every command, MCP tool and screen, each against `python -c pass`. It runs beside the scripted model."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import click
from msgspec import structs

from orrery_engine.cli.group import orrery
from orrery_engine.core.context import Context
from orrery_engine.memory import settings, teams
from orrery_engine.setup.surface import current_surface
from tests.benchmarks.measure import BIN, bare_python, ratio
from tests.benchmarks.workplace import build_workplace
from tests.rig import Codex, Say, Write
from tests.rig.runner import REPOSITORY
from tests.rpc import server_in
from tests.runs.shop import SHIP, SPEC, spec_file
from tests.setup.helpers import flags, suggested
from tests.support import Home
from tests.terminal import Terminal

ROUNDS = 3
MOST_FOR_THE_LEDGER = 12
ONLY_THE_LEDGER = ("runs", "runs {run}", "runs {run} --markdown", "spec status", "jobs", "approvals list", "names list",
                   "delegate --list", "magi --show c00000000")  # fmt: skip
# In an order that ends where it began.
OTHERS = """
    lanes --all; prove {renamed} --model {pin}; names accept {renamed} --model {pin}; names forget {served}
    doctor; plan; surface review
    surface approve; gate; runs {run} --diff; spec check ../spec.md; spec verify ../spec.md
    approvals grant --check make --yes; approvals revoke {approval}; install {gemini} --yes; repair --yes; refresh --yes
    forget --client gemini --yes; adopt --client gemini --yes; uninstall --client gemini --yes
    reset --client gemini --yes; connect cursor --yes; disconnect cursor --yes
    memory read; memory write Noted; memory write Wrong; memory forget Wrong --yes; memory export
    memory storage ../vault; memory storage --reset; account add work --client codex --no-login; account list
    account login work -- --help
    account show work; account use work; account remove work --yes; sandbox create one; sandbox set-env one A b
    sandbox unset-env one A; sandbox tools one --remove gemini; sandbox rename one two; sandbox list; sandbox info two
    sandbox current; enter two; exit; sandbox delete two --yes; which codex; shell-init bash; sessions --all; run true
    sync daemon --detach --no-local-discovery --listen tcp://127.0.0.1:22947; sync team create; sync team invite
    sync status; sync team leave; sync team join {invitation}; sync team remove {device}; sync team leave
    sync daemon --stop; resume {chat} -- --version; delegate --model gpt-6-sol Look
    magi Which --rounds 1 --member codex=gpt-6-sol --member codex=gpt-6-astra; spec draft Add --model gpt-draft
    spec run ../spec.md --yes
"""
# They hand the terminal to a host, or need a second device. `mcp` has a benchmark of its own.
UNTIMED = {"sync invite", "sync join", "mcp"}  # Two are other names for `sync team …`; `mcp` has its own benchmark.
LOOKS = ("get_setup_status", "get_preferences", "validate_configuration", "get_run", "orrery_list", "orrery_current",
         "orrery_sessions", "orrery_memory_read")  # fmt: skip
SCREENS = (
    *(("Runs", "2", "accepted"), ("a run", "\r", "Objective"), ("its diff", "l", "VALUE_"), (None, "\x1b", "new")),
    *(
        ("Council", "3", "agreed"),
        ("Accounts", "4", "own logins"),
        ("Sessions", "5", "1 of "),
        ("Memory", "6", "Noted"),
    ),
    *(("Lanes", "1", "Routing proof"), ("help", "?", "Page down"), (None, "\x1b", "install")),
    *(("doctor", "o", "Seen on disk"), (None, "\x1b", "install"), ("approvals", "W", "approved")),
    *((None, "\x1b", "install"), ("wizard", "i", "1 of 4")),
)


def sweep(scratch, history, scale):
    home = build_workplace(scratch, history, scale)
    host = Codex(home.path, home.workspace)
    host.invite(host, "gpt-5.6-terra", "gpt-5.6-sol", "gpt-draft")
    works = [step for n in range(9 * ROUNDS) for step in (Write("total.py", f"VERSION = {n}\n"), Say("Done."))]
    text = spec_file(home, verification=["true"]).read_text()
    script = {"gpt-5.6-terra": works, "gpt-5.6-sol": [Say(SHIP)] * 99, "gpt-draft": [Say(text)] * 99}
    env = {"ORRERY_HOME": str(home.context.state), "PYTHONPATH": str(REPOSITORY)}
    done = host.run_command(script, [sys.executable, "-m", __name__], env=env, timeout=1800)
    assert done.code == 0, done.stderr
    times = {name: statistics.median(seconds) for name, seconds in json.loads(done.stdout).items()}
    python = times.pop("python")
    for name, seconds in times.items():
        yield ratio(f"{scale}x {name[:42]}", seconds, python, MOST_FOR_THE_LEDGER if name in ONLY_THE_LEDGER else None)


class Stopwatch:
    def __init__(self):
        self.home, self.times = Home(Path.home()), defaultdict(list)
        self._bare_python = bare_python(self.home.path)
        self.facts = json.loads((self.home.path.parents[1] / "facts.json").read_text())

    @contextmanager
    def timing(self, name):
        began = time.perf_counter()
        yield
        self.times[name].append(time.perf_counter() - began)

    def meet(self):
        """A teammate to join, and a chat to resume."""
        teammate = structs.replace(Context.of_process(), state=self.home.path / "teammate")
        teams.create(teammate, self.home.workspace, None)
        self.facts["invitation"] = teams.invite(teammate, self.home.workspace, [])
        self.facts |= {"device": settings.load(teammate).device, "chat": self.home.add("codex/headless").id}

    def phantom(self):
        """Until the supervisor has been asked; the host then starts again."""
        with Terminal([BIN / "orrery", "run", "codex"], dict(os.environ), cwd=self.home.workspace) as chat:
            chat.wait_for("(?i)codex")
            with (
                self.timing("phantom origin"),
                Terminal([BIN / "orrery", "phantom", "origin"], dict(os.environ), cwd=self.home.workspace) as other,
            ):
                other.wait_for("Switching")
            chat.wait_for("Going on under")

    def commands(self):
        known = self.facts | {"gemini": shlex.join(flags("gemini"))}
        for line in (
            *ONLY_THE_LEDGER,
            *(part.strip() for row in OTHERS.strip().split("\n") for part in row.split(";")),
        ):
            words = [BIN / "orrery", *shlex.split(line.format_map(known))]
            if line.startswith(("enter", "exit", "account use")):
                words = ["bash", "-c", f'PATH={BIN}:$PATH; eval "$(orrery shell-init bash)"; orrery {line}']
            with self.timing(line):
                done = subprocess.run(words, capture_output=True, text=True)
            assert done.returncode == 0 or line.startswith(("prove", "gate", "exit")), (line, done.stderr)
            known["served" if line.startswith("names") else "approval"] = (
                done.stdout.split()[2 if line.startswith("names") else 0] if done.stdout else ""
            )
            with self.timing("python"):
                subprocess.run([self._bare_python, "-c", "pass"], check=True)

    def tools(self, call):
        def timed(tool, **arguments):
            with self.timing(f"MCP {tool}"):
                return call(tool, **arguments)

        def awaited(tool, **arguments):
            result = timed(tool, **arguments)
            return call("get_run", runId=result["runId"], waitSeconds=40)

        for tool in LOOKS:
            timed(tool)
        timed("orrery_memory_write", text="Noted")
        timed("save_preferences", client="gemini", scope="project", roles=suggested("gemini"))
        timed("install_client_adapter", confirmationToken=timed("render_client_adapter")["confirmationToken"])
        for tool in ("uninstall_client_adapter", "reset_configuration"):
            timed(tool, confirmationToken=call(tool, client="gemini")["confirmationToken"])
        opening = {"lane": "routine", "reason": "r", "spec": SPEC | {"verification": ["true"]}}
        timed("stop_run", runId=call("open_run", **opening)["runId"], reason="Enough.")
        run = {"runId": timed("open_run", **opening)["runId"]}
        awaited("launch_run", **run)
        timed("prove_run", **run)
        timed("verify_run", **run)
        timed("review_run", **run, kind="final")
        assert timed("accept_run", **run)["state"] == "accepted"
        timed("orrery_spec_status", **run)
        awaited("orrery_delegate", prompt="Look", model="gpt-6-sol")
        awaited("orrery_magi", topics="Which", rounds=1, members=["codex=gpt-6-sol", "codex=gpt-6-astra"])
        awaited("orrery_spec", report="Add")
        text = (self.home.path / "spec.md").read_text()
        timed("orrery_spec_verify", spec=text)
        assert awaited("orrery_spec_implement", spec=text)["state"] == "accepted"

    def screens(self):
        with Terminal([BIN / "orrery-tui", "--all"], dict(os.environ), cwd=self.home.workspace) as terminal:
            terminal.wait_for(r"1 of [\d,]+", 300)
            terminal.drain(3)
            for name, key, text in SCREENS:
                with self.timing(f"screen {name}"):
                    terminal.press(key)
                    terminal.wait_for(text)
                terminal.drain(0.3)
        self.times.pop("screen None")

    def all(self):
        subprocess.run([BIN / "orrery", "lanes", "--all", "--limit", "1"], check=True, capture_output=True)
        self.home.run("memory", "write", "Noted")
        self.meet()
        for _ in range(ROUNDS):
            self.screens()
        for _ in range(ROUNDS):
            self.commands()
            self.phantom()
        subprocess.run(
            [BIN / "orrery", "install", *flags("codex", "user"), "--advisor-launch", "--yes"],
            check=True,
            capture_output=True,
        )
        with server_in(self.home, env=dict(os.environ)) as call:
            for _ in range(ROUNDS):
                self.tools(call)
        assert [
            name
            for name in _leaves(orrery)
            if name not in UNTIMED and not any(line.startswith(name) for line in self.times)
        ] == []
        assert [tool["name"] for tool in current_surface().tools if f"MCP {tool['name']}" not in self.times] == []
        return self.times


def _leaves(group, path=""):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield from _leaves(command, f"{path}{name} ") if isinstance(command, click.Group) else [path + name]


if __name__ == "__main__":
    stopwatch = Stopwatch()
    stopwatch.home.run("approvals", "grant", "--launch", "writing", "--check", "true", "--yes")
    print(json.dumps(stopwatch.all()))
