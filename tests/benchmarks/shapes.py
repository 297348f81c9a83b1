"""Histories of other shapes than the usual one: other hosts, one crowded project, huge rows, compression."""

import json
from functools import partial

from backports import zstd

from tests.benchmarks.commands import listing_timers
from tests.benchmarks.history import build_history
from tests.benchmarks.measure import BIN, bare_python, environment, ratio, run, take_turns


def build_compressed(home):
    build_history(home, hosts=("codex",), seed=3)
    for log in list(home.rglob("rollout-*.jsonl")):
        log.with_suffix(".jsonl.zst").write_bytes(zstd.compress(log.read_bytes()))
        log.unlink()


SHAPES = {
    "gemini": partial(build_history, conversations=3000, megabytes=0, hosts=("gemini",), projects=1),
    "copilot": partial(build_history, conversations=3000, megabytes=0, hosts=("github-copilot",), projects=1),
    "huge-rows": partial(build_history, conversations=20, rows=15, seed=4),
    "compressed": build_compressed,
}


def shape(name, home, state):
    env, python = environment(home, state), bare_python(state.parent)
    cold, lanes = listing_timers(home, state)
    worker = json.loads((home / "truth.json").read_text())[0]["id"]

    def timer(*command):
        return lambda: run(command, env).seconds

    contenders = {
        "lanes, no index": cold,
        "sessions, no cache": timer(BIN / "orrery", "sessions", "--all"),
        "lanes": lanes,
        "sessions": timer(BIN / "orrery", "sessions", "--all"),
        "prove": timer(BIN / "orrery", "prove", worker),
    }
    *ours, bare = take_turns(3, *contenders.values(), timer(python, "-c", "pass"))
    for what, seconds in zip(contenders, ours, strict=True):
        yield ratio(f"{name}: {what} / python", seconds, bare, None)
