"""The dashboard in a real pseudo-terminal, at 200x60."""

import itertools
import os
import random
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.benchmarks.history import write_worker
from tests.benchmarks.measure import BIN, Result, environment, p95, ratio, run, take_turns
from tests.terminal import Terminal

BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("Astra")
Bare().run()
"""
DASHBOARD = [BIN / "orrery-tui", "--all"]
IDLE_SECONDS = 60


def first_frame(home, state, label):
    def until_drawn(command):
        with Terminal(command, environment(home, state)) as terminal:
            return terminal.wait_for("Astra") - terminal.started

    ours, bare = take_turns(9, lambda: until_drawn(DASHBOARD), lambda: until_drawn([sys.executable, "-c", BARE_APP]))
    yield ratio(f"first frame, {label} / bare Textual", ours, bare, 1.5)


def live(home, state, label):
    with Terminal(DASHBOARD, environment(home, state)) as terminal:
        terminal.wait_for(r"1 of [\d,]+")
        _settle(terminal)
        before = _cpu_seconds(terminal.process.pid)
        terminal.drain(IDLE_SECONDS)
        share = (_cpu_seconds(terminal.process.pid) - before) / IDLE_SECONDS * 100
        yield Result(f"idle, {label}", f"both processes, {IDLE_SECONDS} s", share, 1, "%")
        yield p95(f"log write to screen, {label}, p95", _write_delays(terminal, home), 150)
        yield p95(f"key to screen, {label}, p95", _key_delays(terminal, 100), 100)


def indexing(home, state, label):
    """The first key is pressed in the instant in which the lanes first appear, and waits for that paint to end."""
    firsts, delays = [], []
    while len(delays) < 40:
        shutil.rmtree(state, ignore_errors=True)
        with Terminal(DASHBOARD, environment(home, state)) as terminal:
            terminal.wait_for(r"1 of [\d,]+ ─", 120)
            titles = itertools.cycle(("· codex", "· claude-code", "· github-copilot", "· gemini", "─"))
            for number, title in enumerate(titles):
                pressed = time.perf_counter()
                terminal.press("h")
                (delays if number else firsts).append(terminal.wait_for(f"Lanes {title}") - pressed)
                terminal.drain(0.1)
                if b"reading logs" not in terminal.output.rpartition("◉ ".encode() + b"\x1b")[2]:
                    break
    run([BIN / "orrery", "lanes", "--all", "--limit", "1"], environment(home, state))
    yield Result(f"first key of all, indexing {label}", f"worst of {len(firsts)}", max(firsts) * 1000, None, " ms")
    yield p95(f"key to screen, indexing {label}, p95", delays, 100)


def _write_delays(terminal, home):
    delays, written, rng = [], [], random.Random(1)
    try:
        for number in range(60):
            written.append(write_worker(home, f"live_{number}_", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"))
            wrote = time.perf_counter()
            delays.append(terminal.wait_for(f"live_{number}_") - wrote)
            terminal.drain(rng.uniform(0.15, 0.35))
    finally:
        for path in written:
            path.unlink()
    _settle(terminal)
    return delays


def _key_delays(terminal, count):
    delays = []
    for position in range(2, count + 2):
        pressed = time.perf_counter()
        terminal.press("j")
        delays.append(terminal.wait_for(f" {position} of ") - pressed)
        terminal.drain(0.04)
    return delays


def _settle(terminal):
    """Until a second passes in which neither process does much."""
    while True:
        before = _cpu_seconds(terminal.process.pid)
        terminal.drain(1)
        if _cpu_seconds(terminal.process.pid) - before < 0.05:
            return


def _cpu_seconds(pid):
    """Of a process and its descendants, from Linux's /proc."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(_cpu_seconds, children))
