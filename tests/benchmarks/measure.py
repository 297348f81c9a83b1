"""Timing whole processes, and the table of results."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Result(NamedTuple):
    what: str
    measured: str
    value: float
    limit: float | None
    unit: str

    @property
    def holds(self):
        return self.limit is None or self.value <= self.limit

    def __str__(self):
        limit = "" if self.limit is None else f"{self.limit:.3g}{self.unit}"
        verdict = "" if self.limit is None else "ok" if self.holds else "MISSED"
        return f"{self.what:46}{self.measured:30}{f'{self.value:.3g}{self.unit}':>9}{limit:>9}  {verdict}"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def bare_python(folder):
    """In an empty environment: this one's editable install makes every start slower."""
    venv.create(folder / "bare", symlinks=True)
    return folder / "bare/bin/python"


def environment(home, state):
    return {"HOME": str(home), "ORRERY_HOME": str(state), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def run(command, env):
    """GNU time starts the command, as a child of this process would be charged with this process's memory."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        subprocess.run(["time", "-f%M", "-o", peak.name, *command], env=env, cwd=env["HOME"], stdout=output, check=True)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Run(seconds, int(peak.read()) / 1024, output.read())


def take_turns(rounds, *contenders):
    """Each one's median. They alternate, after a round to warm the page cache, so that noise hits all alike."""
    times = [[contender() for contender in contenders] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def ratio(what, ours, theirs, limit):
    return Result(what, f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms", ours / theirs, limit, "x")


def p95(what, seconds, limit):
    measured = f"median {statistics.median(seconds) * 1000:.0f} ms of {len(seconds)}"
    return Result(what, measured, statistics.quantiles(seconds, n=20, method="inclusive")[-1] * 1000, limit, " ms")
