"""The Runs view, the run screen and the approvals, by keyboard alone."""

import itertools
from datetime import timedelta

import pytest
from msgspec import structs

from orrery_engine.jobs import records
from orrery_engine.runs import progress
from orrery_engine.runs.records import Checked, CheckResult, digest_of
from orrery_engine.runs.scope import examine_scope
from orrery_engine.runs.site import Site
from orrery_engine.setup.approvals import Kind, Right, approvals, request
from orrery_engine.setup.profile import Asker
from orrery_tui.app import OrreryApp
from tests.runs.parent import Parent
from tests.runs.shop import open_shop
from tests.support import write
from tests.tui.driving import NOW, running, screen_text, settle
from tests.tui.test_setup import walk


@pytest.fixture
def parent(tmp_path):
    return Parent(open_shop(tmp_path))


async def test_approve_claim_stop_and_revert(parent):
    async with running(parent.home) as pilot:
        await walk(pilot, ("2", "No run yet"))
        parent.open(asker=Asker.MODEL, objective="[b]Add[/b] \x1b total")
        await walk(
            pilot,
            ("", "1 waits for you (W)"),
            ("", "[b]Add[/b] ␛ total"),
            ("W", "run `true`"),
            ("y", "● implement"),
        )
        assert [each.granted_at is not None for each in approvals(parent.context)] == [True]
        parent.work()
        write(parent.workspace / "mine.txt", "x")
        parent.verify()
        await walk(pilot, ("", "It waits for you"), ("W", "Are these changes yours?"))
        await walk(pilot, ("y", "Claimed by a person"), ("R x", "Its jobs are cancelled"))
        await walk(pilot, ("y", "stopped by the user"), ("R", "remove  total.py"), ("y", "versions are kept"))
        await walk(
            pilot,
            ("W", "✓ approved"),
            ("enter", "You allow"),
            ("x", "the usual approvals"),
            ("escape 1", "Routing proof"),
        )
    assert (approvals(parent.context), (parent.workspace / "total.py").exists()) == ([], False)


def tell_of_runs(parent, monkeypatch):
    """With a clock and ids that are the same every time."""
    ticks, names = itertools.count(), itertools.count(1)
    clock = {"now": lambda: NOW - timedelta(seconds=3000 - 20 * next(ticks))}
    parent.home.context = structs.replace(parent.context, now=lambda: clock["now"]())
    monkeypatch.setattr(records, "new_id", lambda initial: f"{initial}{next(names) * 0x1357ACE:08x}")
    monkeypatch.setattr("uuid.uuid4", lambda: f"0199a000-0000-7000-8000-{next(names):012}")

    def verify(code=0, output="Ran 4 tests in 0.02s\n\nOK\n"):
        site = Site(parent.context, parent.run)
        run = progress.record(parent.context, parent.run, examine_scope(site, site.look()))
        facts = {"exit_code": code, "seconds": 1.2, "confined": True, "tail": output, "output": "gone"}
        results = [CheckResult(command=run.spec.verification[0], **facts)]
        progress.record(
            parent.context, run, Checked(at=parent.context.now(), digest=digest_of(run.contents), results=results)
        )

    parent.open(objective="Rename the coupon field", files=["coupon.py"])
    parent.work({"coupon.py": "x\n"}, effort="low")
    parent.open("high", objective="Rotate the signing keys", files=["keys.py"], verification=["make test-keys"])
    parent.review("Keep the old key for a day.\nVERDICT: ship", "consult")
    parent.work({"keys.py": "def rotate():\n    pass\n"})
    verify(1, "FAILED tests/keys/test_rotate.py::test_overlap\n")
    parent.open(files=["total.py", "cart.py"], verification=["python3 -m unittest"])
    parent.work()
    verify()
    parent.review("- cart.py:1 never calls `total`.\nVERDICT: fix-first")
    parent.work({"cart.py": "from total import total\n\nITEMS = []\n"})
    verify()
    parent.review("The finding is mended.\nVERDICT: ship")
    parent.accept()
    parent.open(asker=Asker.MODEL, objective="Document the cart", files=["docs"], verification=["make docs"])
    clock["now"] = lambda: NOW


SCREENS = {
    "runs": [("2", "Document the cart"), ("j", "is mended")],
    "approvals": [("2", "Document the cart"), ("W", "May agents"), ("y", "● implement"), ("W", "Nothing waits")],
    "approval": [("2", "Document the cart"), ("W", "May agents")],
    "everywhere": [("a 2", "Document the cart"), ("j j", "· ~/shop")],
    "stop": [("2", "Document the cart"), ("x", "Its jobs are cancelled")],
    "revert": [("2", "Document the cart"), ("G R", "remove  coupon.py")],
    "resume": [("2", "Document the cart"), ("c", "Resume this run?")],
    "start": [("2", "Document the cart"), ("n", "A Markdown file"), ("x enter", "There is no file named x")],
    **{
        page: [("2", "Document the cart"), ("j enter" + " right" * number, f"▸ {page}")]
        for number, page in enumerate(("Specification", "Diff", "Checks", "Proofs", "Sol", "Log"))
    },
}


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("name", SCREENS)
def test_snapshots(parent, snap_compare, monkeypatch, name, size):
    monkeypatch.setattr("orrery_engine.runs.confinement.is_available", lambda _: True)
    monkeypatch.setattr("orrery_engine.runs.confinement.describe", lambda _: "It is confined to the workspace.")
    tell_of_runs(parent, monkeypatch)

    async def drive(pilot):
        await settle(pilot)
        await walk(pilot, *SCREENS[name])
        await settle(pilot)

    assert snap_compare(OrreryApp(parent.context, parent.workspace), terminal_size=size, run_before=drive)


async def test_the_list_of_approvals_follows_what_waits_and_scrolls_with_its_cursor(parent):
    async with running(parent.home, (80, 24)) as pilot:
        await walk(pilot, ("W", "Nothing waits"))
        parent.open(asker=Asker.MODEL, verification=[f"echo {number:02}" for number in range(40)])
        await walk(pilot, ("", "These wait"), ("G k", "▌! waits    run `echo 39`"), ("g", "These wait"))
        progress.stop(parent.context, parent.id, "No.")
        await walk(pilot, ("", "Nothing waits"))


async def test_outside_a_project_nothing_is_asked_that_would_be_refused(parent):
    parent.home.workspace = parent.home.path
    async with running(parent.home) as pilot:
        await walk(pilot, ("3", "Nobody has been asked"), ("e", "open orrery-tui in the project's folder"))
        await walk(pilot, ("escape i", "1 of 4"), ("enter", "is not a project"))
        assert "This project" not in screen_text(pilot.app)


async def test_another_workspaces_question_is_listed_and_not_put_at_once(parent):
    request(parent.context, str(parent.home.path / "other"), [Right(Kind.CHECK, "make deploy")])
    async with running(parent.home) as pilot:
        await walk(pilot, ("W", "These wait"), ("", "~/other"))
