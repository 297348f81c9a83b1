import pytest
from msgspec import structs

from orrery_engine.core.ledger import open_ledger, stored
from orrery_engine.council import errands
from orrery_engine.jobs.records import Job, JobState
from orrery_tui.app import OrreryApp
from tests.council.test_votes import council
from tests.tui.driving import NOW, settle
from tests.tui.test_setup import walk

SQLITE = "One process writes, so a server buys nothing.\nPOSITION 1: SQLite | There is nothing to operate.\n"
POSTGRES = "The reports will need [b]joins[/b].\nPOSITION 1: Postgres | It will outgrow one machine.\n"
YES, NO = "POSITION 2: Yes | The same page is read all day.", "POSITION 2: No | Measure first."
SCREENS = {
    "empty": [("3", "Nobody has been asked")],
    "list": [("3", "nothing to")],
    "round_1": [("3", "nothing to"), ("enter left", "▸ Round 1")],
}


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("name", SCREENS)
def test_snapshots(home, snap_compare, name, size):
    home.context = structs.replace(home.context, now=lambda: NOW)
    if name != "empty":
        rounds = (SQLITE + YES, POSTGRES + NO, SQLITE + NO), (SQLITE + YES, SQLITE + NO, None)
        errands.add(home.context, council(*rounds, topics=("Which store?", "Cache it?"), workspace=str(home.workspace)))
        job = Job(
            id="j1", owner="c1", workspace="", title="", work="", seconds_allowed=1, state=JobState.DONE, started=NOW
        )
        with open_ledger(home.context) as ledger:
            ledger.execute("INSERT INTO jobs VALUES ('j1', 'c1', 'done', ?)", (stored(job),))

    async def drive(pilot):
        await settle(pilot)
        await walk(pilot, *SCREENS[name])

    assert snap_compare(OrreryApp(home.context, home.workspace), terminal_size=size, run_before=drive)
