"""Preflight, finding the worker, the checks, the review and what follows them."""

import json
from pathlib import Path

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import ReadOnly
from orrery_engine.runs import confinement, finding, gates, opening, progress, rights, verifying
from orrery_engine.runs.receipt import receipt_of
from orrery_engine.runs.records import Checked
from orrery_engine.runs.spec import Spec, checked
from orrery_engine.runs.standing import standing
from orrery_engine.setup import approvals
from orrery_engine.setup.approvals import Kind, Right
from orrery_engine.setup.profile import Asker
from tests.runs.parent import Parent
from tests.runs.shop import FIX_FIRST, GOOD, SHIP, SPEC, git, spec_file
from tests.setup.helpers import here, install
from tests.support import BIN, append, write


@pytest.fixture(autouse=True)
def logs_do_not_lag(monkeypatch):
    monkeypatch.setattr(finding, "LOG_LAG_SECONDS", ())


@pytest.mark.parametrize(
    ("client", "lane", "spoil", "cause"),
    [
        ("cursor", "routine", None, "would be unobservable. Have Orrery launch it"),
        ("codex", "luna", None, "Luna is not enabled"),
        ("codex", "routine", None, "no `codex` is on PATH"),
        ("claude-code", "routine", (".claude/agents/orrery-routine.md", "x"), "orrery-routine.md is edited"),
        ("claude-code", "high", (".claude/agents/a.md", "---\nname: orrery-high\n---\n"), "also defines orrery-high"),
        (
            "claude-code",
            "high",
            (".claude/settings.json", '{"env": {"CLAUDE_CODE_EFFORT_LEVEL": "low"}}'),
            "beats every",
        ),
    ],
)
def test_preflight_refuses_before_tokens_are_spent(shop, client, lane, spoil, cause):
    install(shop, client)
    shop.context.env["PATH"] = str(shop.path / "bin")
    if spoil:
        write(shop.workspace / spoil[0], spoil[1])
    with pytest.raises(OrreryError, match=cause):
        opening.prepare(shop.context, here(shop), checked(lane, "r", Spec(**SPEC)))


def test_each_step_out_of_order_names_the_one_that_is_due(parent):
    parent.open("high")
    for step in (parent.verify, parent.hear, parent.accept):
        with pytest.raises(OrreryError, match="then prove_run"):
            step()
    parent.work()
    with pytest.raises(OrreryError, match="call verify_run"):
        parent.accept()
    parent.verify()
    with pytest.raises(OrreryError, match="A consult is due"):
        parent.hear()
    assert "Sol on the plan\nMind the keys." in (
        parent.review("Mind the keys.\n" + FIX_FIRST, "consult") and standing(parent.context, parent.id).packet
    )
    assert parent.review().state == "accept"


def test_naming_a_faithful_worker_does_not_hide_a_substituted_one(parent):
    parent.open()
    parent.agent("routine", {"total.py": GOOD}, title="unrelated", effort="low")
    run = parent.prove(parent.agent("routine", {"NOTES.md": "x"}))
    assert (run.state, run.setback) == ("stopped", "mismatch: effort: pinned high, ran low from turn 1")


def test_a_worker_serves_one_run_and_two_candidates_are_not_guessed_between(parent):
    parent.open()
    used = parent.agent("routine", {"total.py": GOOD})
    parent.prove()
    progress.stop(parent.context, parent.id, "No.")
    parent.open()
    assert parent.prove().setback == "no worker was found"
    with pytest.raises(OrreryError, match="used already"):
        parent.prove(used)
    one, _ = (parent.agent("routine", title=title) for title in ("one", "two"))
    with pytest.raises(OrreryError, match="2 agents could be meant"):
        parent.prove()
    assert (parent.prove("/root/one").state, parent.run.events[-1].proofs[0].id) == ("scope", one)


def test_a_damaged_log_stops_the_run(shop, parent):
    parent.open()
    log = next(shop.path.rglob(f"*{parent.agent('routine', {'total.py': GOOD})}.jsonl"))
    append(log, "garbage\n")
    assert (parent.prove().state, parent.run.setback.split(":")[0]) == ("stopped", "unobservable")


def test_fix_first_needs_new_work_and_three_rounds_are_the_most(parent):
    parent.open()
    for number in (1, 2, 3):
        parent.work({"total.py": f"{number}\n"})
        parent.verify()
        if parent.review(FIX_FIRST).is_open:
            assert "done nothing since" in parent.prove().setback
            assert "total.py:1 has no notes." in standing(parent.context, parent.id).packet
    assert (parent.run.state, parent.run.setback) == ("stopped", "3 rounds were not enough: Sol says fix-first")


def ready_for_sol(parent, **options):
    parent.open(**options)
    parent.work()
    assert parent.verify().state == "review", parent.run.setback


def test_the_sol_that_objects_is_heard_whichever_is_named(parent):
    ready_for_sol(parent)
    parent.agent("advisor", says="VERDICT: rethink")
    assert parent.hear(advisor=parent.agent("advisor", says=SHIP)).setback == "Sol says rethink"


def test_a_native_sol_must_meet_the_minimum_and_void_reviews_are_counted(shop):
    parent = Parent(shop, ReadOnly.OS_SANDBOX)
    ready_for_sol(parent)
    assert parent.review().setback == "the review is void: Sol was prompt-only, and the profile asks for os-sandbox"
    assert parent.review(sandbox="read-only").state == "accept"
    progress.stop(shop.context, parent.id, "No.")
    (shop.workspace / "total.py").unlink()
    ready_for_sol(parent)
    assert [parent.review("Hm.", sandbox="read-only").state for _ in range(3)] == ["review", "review", "stopped"]


def test_a_change_that_sol_could_have_made_voids_its_verdict(shop, parent):
    ready_for_sol(parent)
    run = parent.review(shell=lambda: write(shop.workspace / "left.txt", "x"))
    assert (run.state, run.setback) == ("checks", "the review is void: changed during the review: left.txt")
    (shop.workspace / "left.txt").unlink()
    parent.verify()
    parent.agent("advisor", says=SHIP)
    write(shop.workspace / "mine.txt", "Sol ran nothing, so this is not its doing.")
    assert parent.hear().state == "accept"


def test_an_edit_after_ship_is_checked_again_and_noted(shop, parent):
    ready_for_sol(parent)
    parent.review()
    write(shop.workspace / "NOTES.md", "A new file in the scope.\n")
    with pytest.raises(OrreryError, match="edited after the checks: NOTES"):
        parent.accept()
    assert receipt_of(parent.finish()).notes == ["Edited after a check, and checked again: NOTES.md"]


def test_by_products_are_not_covered_and_a_formatter_is_checked_again(shop, parent):
    ready_for_sol(
        parent,
        files=["total.py", "out"],
        verification=[
            "mkdir -p out; date +%N | tee out/a >b; sed -i s/sum/fsum/ total.py; sed -i s/ffsum/fsum/ total.py"
        ],
    )
    assert [checked.rewritten for checked in parent.run.each(Checked)] == [["total.py"], []]
    parent.review()
    assert [file.hash for file in receipt_of(parent.accept()).files] == [git(shop, "hash-object", "total.py").strip()]
    assert json.loads(shop.run("gate", "--json").stdout)["uncovered"] == ["b", "out/a"]


def test_a_check_that_changes_a_tracked_file_outside_fails_unless_a_person_claims_it(parent):
    parent.open(verification=["echo x >> cart.py"])
    parent.work()
    assert (parent.verify().round, parent.run.setback) == (2, "the checks changed files outside the scope: cart.py")
    verifying.claim(parent.context, parent.id, gates.claimable(parent.run))
    assert parent.finish().round == 1


def test_limits_on_a_checks_time_and_output(shop, parent):
    shop.context.env.update(ORRERY_CHECK_SECONDS="1", ORRERY_CHECK_BYTES="1000")
    parent.open(verification=["seq 200000", "sleep 60", "touch never"])
    parent.work()
    loud, slow = parent.verify().last(Checked).results
    output = Path(loud.output).read_text()
    assert (output[:4], output[-7:], len(output) < 1100, "bytes left out" in output) == (
        "1\n2\n",
        "200000\n",
        True,
        True,
    )
    assert (slow.exit_code, parent.run.setback) == (None, "a check failed: `sleep 60` ran out of time")


def test_through_mcp_a_check_is_confined_until_a_person_widens_it(shop, parent):
    if not confinement.is_available(shop.context):
        pytest.skip(confinement.describe(shop.context))
    shop.context.env["SECRET_KEY"] = "hunter2"
    command = 'test "$SECRET_KEY" = hunter2'
    parent.open(asker=Asker.MODEL, verification=[command])
    parent.work()
    with pytest.raises(approvals.NeedsApprovalError):
        parent.verify(Asker.MODEL)
    assert "waits" in shop.run("approvals", "list").stdout
    assert shop.run("approvals", "grant", "--yes").returncode == 0
    assert parent.verify(Asker.MODEL).state == "implement"
    assert shop.run("approvals", "grant", "--check", command, "--wide", "--yes").returncode == 0
    parent.work({"total.py": "again\n"})
    assert parent.verify(Asker.MODEL).state == "review"


def test_without_confinement_the_approval_says_so(shop, monkeypatch):
    monkeypatch.setattr(confinement, "is_available", lambda _: False)
    need = rights.to_check(shop.context, "pytest")
    assert ("NOT confined" in str(need), Right(Kind.CHECK, "pytest").includes(need)) == (True, False)


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        *((command, True) for command in ("pytest", "pytest -k 'a and b' tests/x.py::T")),
        *((f"pytest{rest}", False) for rest in ("x", "; id", " && id", " | sh", " $(id)", " `id`", " > f", " a\nid")),
    ],
)
def test_a_prefix_allows_only_plain_arguments(command, allowed):
    assert Right(Kind.CHECK, "pytest", prefix=True).includes(Right(Kind.CHECK, command)) == allowed


def test_owning_host_configuration_or_hooks_needs_an_approval_that_can_be_revoked(shop, parent):
    git(shop, "config", "core.hooksPath", "tools/hooks")
    files = [".claude/settings.json", "tools/hooks/pre-push"]
    with pytest.raises(approvals.NeedsApprovalError, match=r"settings.json; let a run change tools/hooks/pre-push"):
        parent.open(asker=Asker.MODEL, files=files)
    assert "no terminal" in shop.run("approvals", "grant").stderr
    assert "launched cannot" in shop.run("approvals", "grant", "--yes", ORRERY_WORKER="r1").stderr
    granted = json.loads(shop.run("approvals", "grant", "--yes", "--json").stdout)
    progress.stop(shop.context, parent.open(asker=Asker.MODEL, files=files), "No.")
    shop.run("approvals", "revoke", granted[0]["id"])
    with pytest.raises(approvals.NeedsApprovalError):
        parent.open(asker=Asker.MODEL, files=files)
    assert "never a workspace" in shop.run("approvals", "grant", "--usual", "--yes", cwd=shop.path).stderr


def test_the_gate_as_a_pre_commit_hook(shop, parent):
    write(shop.workspace / ".git/hooks/pre-commit", f"#!/bin/sh\nexec {BIN}/orrery gate --staged\n").chmod(0o755)
    parent.open(files=["cart.py"])
    parent.work({"cart.py": "ITEMS = [1]\n"})
    receipt = receipt_of(parent.finish())
    append(shop.workspace / "README.md", "Mine.\n")
    refused = git(shop, "commit", "-am", "All", check=False)
    assert (refused.returncode, "  README.md\n" in refused.stderr, "cart.py" in refused.stderr) == (1, True, False)
    assert shop.run("gate", "--waive", "A typo.").returncode == 0
    git(shop, "commit", "-am", "All")
    append(shop.workspace / "cart.py", "# later\n")
    assert [shop.run("gate", *range_).returncode for range_ in ([], ["HEAD~1..HEAD"], ["nowhere"])] == [1, 0, 2]
    assert receipt_of(parent.run) == receipt


def test_revert_refuses_a_file_that_was_edited_since(shop, parent):
    parent.open()
    parent.work({"total.py": GOOD, "NOTES.md": "Sums.\n"}, effort="low")
    append(shop.workspace / "NOTES.md", "Mine.\n")
    assert "no terminal" in shop.run("runs", parent.id, "--revert").stderr
    assert (shop.workspace / "total.py").exists()
    done = shop.run("runs", parent.id, "--revert", "--yes", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["reverted"], result["refused"]) == (1, ["total.py"], ["NOTES.md"])
    assert ((shop.workspace / "total.py").exists(), Path(result["backup"], "total.py").read_text()) == (False, GOOD)


def test_outside_text_stays_text_in_a_receipt(shop, parent):
    parent.open(objective="\x1b[31m<b>`x`|", verification=["true | cat"])
    parent.work()
    parent.finish()
    for arguments in ([], [parent.id], [parent.id, "--markdown"]):
        assert "␛[31m<b>`x`|" in shop.run("runs", *arguments).stdout
    assert "| `true \\| cat` | 0 |" in shop.run("runs", parent.id, "--markdown").stdout


def test_spec_check_and_verify(shop):
    path = spec_file(shop, constraints="", verification=["touch ran", "false"])
    done = shop.run("spec", "check", path, "--json")
    assert (done.returncode, json.loads(done.stdout)["faults"]) == (1, ["constraints is missing or empty"])
    path = spec_file(shop, verification=["touch ran", "false"])
    assert (shop.run("spec", "verify", path).stdout, (shop.workspace / "ran").exists()) == ("touch ran\nfalse\n", False)
    done = shop.run("spec", "verify", path, "--execute", "--json")
    assert (done.returncode, [each["exitCode"] for each in json.loads(done.stdout)["results"]]) == (1, [0, 1])


def test_a_sol_that_was_not_given_the_packet_does_not_count(parent):
    ready_for_sol(parent)
    with pytest.raises(OrreryError, match="not given this review's packet"):
        parent.hear(advisor=parent.agent("advisor", says=SHIP, title="is_shop_a_good_name"))
    parent.agent("advisor", says=SHIP, kind="consult")
    assert parent.hear().state == "review"


def test_an_objection_that_the_parent_keeps_quiet_about_is_heard(shop, parent):
    ready_for_sol(parent)
    parent.agent("advisor", says="VERDICT: rethink")
    append(shop.workspace / "total.py", "# A new digest, for a new Sol.\n")
    with pytest.raises(OrreryError, match="Sol says rethink"):
        parent.verify()


def test_a_stopped_run_asks_for_nothing(shop, parent):
    parent.open(asker=Asker.MODEL, verification=["make deploy"])
    assert len(approvals.approvals(shop.context)) == 1
    progress.stop(shop.context, parent.id, "No.")
    assert approvals.approvals(shop.context) == []
