"""`orrery lanes` against ccusage, and `orrery prove` against jq."""

import json
import shutil
from pathlib import Path

from tests.benchmarks.measure import BIN, Result, environment, ratio, run, take_turns

CCUSAGE = Path(__file__).parent / "node_modules/.bin/ccusage"


def listing_timers(home, state):
    """Without the index and with it. Each checks the listing against the right answers."""
    env = environment(home, state)
    truth = {worker["id"]: worker["status"] for worker in json.loads((home / "truth.json").read_text())}

    def with_index():
        done = run([BIN / "orrery", "lanes", "--all", "--json"], env)
        assert {lane["id"]: lane["status"] for lane in json.loads(done.output)} == truth
        return done.seconds

    def without_index():
        shutil.rmtree(state, ignore_errors=True)
        return with_index()

    return without_index, with_index


def lanes(home, state):
    def peer():
        return run([CCUSAGE, "session", "--offline", "--json"], environment(home, state)).seconds

    cold, warm, theirs = take_turns(11, *listing_timers(home, state), peer)
    yield ratio("lanes, no index / ccusage", cold, theirs, 1 / 2)
    yield ratio("lanes, with the index / ccusage", warm, theirs, 1 / 6)


def prove(home, state):
    for worker in json.loads((home / "truth.json").read_text()):
        yield from _prove_one(home, environment(home, state), worker)


def _prove_one(home, env, worker):
    log = next(home.rglob(f"*{worker['id']}.jsonl"))
    command = [BIN / "orrery", "prove", worker["id"], "--json"]
    ours, theirs = take_turns(
        7, lambda: run(command, env).seconds, lambda: run(["jq", "-s", "length", log], env).seconds
    )
    name = f"prove, {log.stat().st_size / 1e6:.0f} MB of {worker['host']}"
    yield ratio(f"{name} / jq", ours, theirs, 1 / 10)
    yield Result(f"{name}, memory", "peak resident", run(command, env).megabytes, 80, " MB")
