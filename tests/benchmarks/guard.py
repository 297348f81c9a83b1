"""The guard's hook, started through a shell as a host does, against a Python that does nothing."""

import json
import subprocess
import time
from functools import partial

from tests.benchmarks.measure import BIN, bare_python, environment, ratio, take_turns
from tests.setup.helpers import flags

WORKER = {"agent_id": "a1", "agent_type": "orrery-routine", "model": "claude-sonnet-5-6"}
CALLS = {  # With whether each is denied.
    "parent": ({}, False),
    "faithful worker": (WORKER, False),
    "substituted worker": (WORKER | {"model": "claude-haiku-5-5"}, True),
    "Sol's command": (WORKER | {"agent_type": "orrery-advisor"}, True),
}


def hook(home, state):
    env = environment(home, state) | {"CLAUDE_PROJECT_DIR": str(home)}
    for arguments in (["install", *flags("claude-code", "user")], ["connect", "claude-code", "--guard"]):
        subprocess.run([BIN / "orrery", *arguments, "--yes"], env=env, cwd=home, capture_output=True, check=True)
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    log = home / "chat.jsonl"
    log.write_text(json.dumps({"timestamp": "2090-01-01T00:00:00Z"}) + "\n" * 1_000_000)
    common = {"tool_name": "Bash", "tool_input": {"command": "make > out"}, "transcript_path": str(log)}

    def timed(command, fields, is_denied):
        payload, started = json.dumps(common | fields).encode(), time.perf_counter()
        done = subprocess.run(command, input=payload, env=env, cwd=home, capture_output=True, check=True)
        assert bool(done.stdout) == is_denied
        return time.perf_counter() - started

    idle = partial(timed, [bare_python(home), "-c", "pass"], {}, False)
    hooks = (partial(timed, ["sh", "-c", group["hooks"][0]["command"]], *call) for call in CALLS.values())
    bare, *ours = take_turns(30, idle, *hooks)
    for name, seconds in zip(CALLS, ours, strict=True):
        yield ratio(f"Guard, {name} / python -c pass", seconds, bare, 5)
