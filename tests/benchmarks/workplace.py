"""A home as after long use: a history of logs, and runs, councils and notes in proportion."""

import json
from datetime import timedelta

from msgspec import structs

from orrery_engine.core.database import transaction
from orrery_engine.core.ledger import open_ledger, stored
from orrery_engine.jobs.control import jobs_of
from orrery_engine.memory import notes
from tests.council.test_votes import A, B, council
from tests.runs.parent import Parent
from tests.runs.shop import FIX_FIRST, open_shop
from tests.support import write

RUNS, NOTES, DIFF_BYTES = 1000, 300, 500_000


def build_workplace(scratch, history, scale):
    home = open_shop(scratch)
    for folder in (".codex/sessions", ".claude/projects"):
        (home.path / folder).mkdir(parents=True)
        for each in (history / folder).iterdir():  # Whatever the hosts add must not land in the history.
            (home.path / folder / f"old{each.name}").symlink_to(each)
    renamed = home.add("claude-code/served-other-model")
    parent = Parent(home)
    parent.open(files=["total.py", "generated"])
    parent.work()
    parent.verify()
    parent.review(FIX_FIRST)
    lines = DIFF_BYTES * scale // 50 // 40
    parent.work(
        {
            f"generated/{n}.py": "".join(f"VALUE_{k:08} = compute({n:4}, {k:9})\n" for k in range(lines))
            for n in range(50)
        }
    )
    run = parent.finish()
    _multiply(home, run, jobs_of(home.context, run.id), RUNS * scale)
    for number in range(NOTES * scale):
        notes.write(home.context, home.workspace, f"Note {number}: prices are Decimal, and are rounded once, last.")
    write(scratch / "facts.json", json.dumps({"run": run.id, "renamed": renamed.id, "pin": renamed.pin.model}))
    return home


def _multiply(home, run, jobs, count):
    with open_ledger(home.context) as ledger, transaction(ledger):
        for number in range(count):
            copy = structs.replace(run, id=f"r{number:08}", opened=run.opened - timedelta(hours=number + 1))
            opened = copy.opened.timestamp()
            ledger.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?)", (copy.id, run.workspace, opened, opened + 60, stored(copy))
            )
            for turn, job in enumerate(jobs):
                job = structs.replace(job, id=f"j{number}-{turn}", owner=copy.id)
                ledger.execute("INSERT INTO jobs VALUES (?, ?, 'done', ?)", (job.id, copy.id, stored(job)))
                ledger.execute(
                    "INSERT INTO launches VALUES (?, 'codex', ?, ?, '', '{}')", (job.id, copy.id, f"/gone/{job.id}")
                )
            ledger.execute(
                "INSERT INTO coverage VALUES (?, 'total.py', '', ?, ?, NULL, '')",
                (f"{run.workspace}/.git", number, copy.id),
            )
            if number % 10 == 0:
                errand = council((A, B, A), (A, A, A), id=f"c{number:08}", workspace=run.workspace)
                ledger.execute("INSERT INTO errands VALUES (?, ?, NULL, ?)", (errand.id, run.workspace, stored(errand)))
                job = structs.replace(jobs[0], id=f"j{errand.id}", owner=errand.id)
                ledger.execute("INSERT INTO jobs VALUES (?, ?, 'done', ?)", (job.id, errand.id, stored(job)))
