"""A ledger of format 1, which every later version must open whole. Never regenerate it; add one for each new format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from orrery_engine.core.ledger import ledger_path, read_ledger
from orrery_engine.council import errands, votes
from orrery_engine.evidence.history import pin_history
from orrery_engine.evidence.launches import launches_for
from orrery_engine.evidence.names import accepted_names
from orrery_engine.jobs.control import latest_jobs
from orrery_engine.runs import store
from orrery_engine.runs.receipt import as_markdown, receipt_of
from orrery_engine.setup import store as setups
from orrery_engine.setup.approvals import approvals
from orrery_engine.setup.surface import approved_surface


def test_a_ledger_of_format_1_opens_whole(home):
    context = home.context
    context.private_folder()
    with closing(sqlite3.connect(ledger_path(context))) as ledger:
        ledger.executescript(Path(__file__).with_name("ledger-1.sql").read_text())
    stopped, accepted = store.latest(context, "/home/dev/shop", 9)
    assert (stopped.state, stopped.setback) == ("stopped", "mismatch: effort: pinned high, ran low from turn 1")
    receipt = receipt_of(accepted)
    assert ([file.path for file in receipt.files], receipt.rounds) == (["NOTES.md", "total.py"], 2)
    assert [agent.verdict for agent in receipt.agents] == [None, None, "ship", "fix-first", "ship"]
    assert "Claimed by a person, and not covered: mine.txt" in as_markdown(receipt)
    assert store.run_served_by(context, "codex", receipt.agents[0].id) == accepted.id
    assert read_ledger(context, "SELECT path, waiver FROM coverage WHERE run IS NULL") == [("mine.txt", "Mine.")]
    [install] = setups.installs(context)
    assert setups.profiles(context, setups.Wanted(home.workspace)) == [install.profile]
    assert [connection.client for connection in setups.connections(context)] == ["codex"]
    assert [pin.model for pin in pin_history(context)] == ["gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-sol"]
    assert [str(approval.right) for approval in approvals(context)] == ["run `true`, confined"]
    assert [name.served for name in accepted_names(context)] == ["gateway/sol"]
    assert {job.state for job in latest_jobs(context, None, 9)} == {"done"}
    assert [each.outcome for each in votes.count(errands.load(context, "c1"))] == ["agreed"]
    assert [launch.model for launch in launches_for(context, "c1")] == ["gpt-5.6-sol"]
    assert approved_surface(context).texts == {"roles/advisor.md": "Only read."}
