"""The engine's own time for a whole run in a large repository, against one `git status`."""

import shutil
import time

from orrery_engine.core.pins import ReadOnly
from tests.benchmarks.measure import ratio, take_turns
from tests.rpc import server_in
from tests.runs.parent import Parent
from tests.runs.shop import SHIP, SPEC, git, open_shop
from tests.support import write

FILES = 50_000


def whole_run(scratch, what, changed_files, lines, untracked=0, limit=None):
    """Through MCP, with a native worker and Sol whose logs are written outside the timed calls."""
    shutil.rmtree(scratch / "home", ignore_errors=True)
    home = open_shop(scratch, **{f"src/{n % 50}/{n % 1000}/m{n}.py": f"VALUE = {n}\n" for n in range(FILES)})
    parent, rounds = Parent(home, ReadOnly.PROMPT_ONLY), iter(range(100))
    home.run("approvals", "grant", "--check", "true", "--yes")
    for number in range(untracked):
        write(home.workspace / f"vendor/{number % 100}/v{number}.js", f"const v = {number};\n")
    time.sleep(2)  # Git hashes every file that is as young as its index.
    git(home, "status")

    def status():
        started = time.perf_counter()
        git(home, "-c", "core.untrackedCache=false", "status")
        return time.perf_counter() - started

    with server_in(home) as untimed:

        def call(tool, **arguments):
            started = time.perf_counter()
            return untimed(tool, **arguments), time.perf_counter() - started

        def run():
            names = [f"src/{n % 50}/{n % 1000}/m{n}.py" for n in range(7, FILES, 50)][:changed_files]
            text = "".join(f"ROUND_{next_round}_{n} = {n}\n" for next_round in [next(rounds)] for n in range(lines))
            opened, seconds = call(
                "open_run",
                lane="routine",
                reason="r",
                spec=SPEC | {"files": names if changed_files < 100 else ["src/7"], "verification": ["true"]},
            )
            parent.id = opened["runId"]
            parent.agent("routine", dict.fromkeys(names, text))
            seconds += sum(call(tool, runId=parent.id)[1] for tool in ("prove_run", "verify_run"))
            parent.agent("advisor", says=SHIP, shell=lambda: None)
            seconds += call("review_run", runId=parent.id, kind="final")[1]
            accepted, last = call("accept_run", runId=parent.id)
            assert accepted["state"] == "accepted"
            return seconds + last

        ours, theirs = take_turns(7 if limit else 3, run, status)
    return ratio(f"a run, {what} / git status", ours, theirs, limit)


def runs(scratch):
    yield whole_run(scratch, "3 of 50,000 files", changed_files=3, lines=100, limit=10)
    yield whole_run(scratch, "5 MB in 50 files", changed_files=50, lines=5000)
    yield whole_run(scratch, "5 MB in one file", changed_files=1, lines=220_000)
    yield whole_run(scratch, "1,000 small changes", changed_files=1000, lines=3)
    yield whole_run(scratch, "20,000 untracked", changed_files=3, lines=100, untracked=20_000)
