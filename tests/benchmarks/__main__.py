"""Runs the benchmarks, and exits 1 if a limit is missed."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import commands, dashboard, guard, runs, server, shapes, shell, sweep
from tests.benchmarks.history import build_crowd, build_history

STORE = Path(__file__).parents[2] / ".bench"


def built(name, build):
    home = STORE / name
    if not (home / "truth.json").exists():
        print(f"Building {name} in {STORE} …", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        build(home)
    return home


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="lanes, prove, dashboard, crowd, mcp, guard, shell, runs, shapes, sweep, sweep10"
    )
    parser.add_argument("--history", type=Path, help="a home with a truth.json, in place of the generated history")
    options = parser.parse_args()

    def history():
        return options.history.resolve() if options.history else built("history", build_history)

    def on_screen(home, state, label):
        yield from dashboard.indexing(home, state, label)
        yield from dashboard.first_frame(home, state, label)
        yield from dashboard.live(home, state, label)

    big_logs = partial(built, "big-logs", partial(build_history, conversations=2, megabytes=2000))
    crowd = partial(built, "crowd", partial(build_crowd, workers=100_000))
    ten_times = partial(built, "history-10", partial(build_history, conversations=10_000, megabytes=10_000, seed=2))
    suites = {
        "lanes": lambda state: commands.lanes(history(), state),
        "prove": lambda state: commands.prove(big_logs(), state),
        "dashboard": lambda state: on_screen(history(), state, "1 GB"),
        "crowd": lambda state: on_screen(crowd(), state, "100,000 workers"),
        "mcp": lambda state: server.start(state.parent, state),
        "guard": lambda state: guard.hook(state.parent, state),
        "shell": lambda state: shell.start(state.parent, state),
        "sweep": lambda state: sweep.sweep(state.parent, history(), 1),
        "sweep10": lambda state: sweep.sweep(state.parent, ten_times(), 10),
        "shapes": lambda state: (
            result for name, build in shapes.SHAPES.items() for result in shapes.shape(name, built(name, build), state)
        ),
        "runs": lambda state: runs.runs(state.parent),
    }
    if unknown := set(options.only) - set(suites):
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    print(f"{'':76}{'result':>9}{'limit':>9}")
    results = []
    for name in options.only or suites:
        with tempfile.TemporaryDirectory() as scratch:
            for result in suites[name](Path(scratch) / "state"):
                print(result, flush=True)
                results.append(result)
    sys.exit(not all(result.holds for result in results))


main()
