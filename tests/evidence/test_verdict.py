import pytest

from orrery_engine.evidence.verdict import findings, read_verdict


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        ("VERDICT: ship", "ship"),
        ("ship", "ship"),
        ("**Verdict:** `ship`.\r\nAll good.\r\n", "ship"),
        ("## Verdict\n\n**SHIP**\n\nNothing to rethink here.", "ship"),
        ("> ### Final verdict — *Ship* ✅", "ship"),
        ("```\nVERDICT: ship\n```", "ship"),
        ("| Verdict | ship |", "ship"),
        ("I read the diff.\n\n- Verdict: ship (no findings)", "ship"),
        ("Verdict: ship. Tests pass, but naming could be better.", "ship"),
        ("VERDICT: ship\nThe wheel does not ship the tests, and we do not ship fixtures.", "ship"),
        ("Verdict: ship\n\nRethink: the cache, one day.\n\nVERDICT: ship", "ship"),
        ("VERDICT: fix-first\nDo not ship until cart.py:41 is mended.", "fix-first"),
        ("**fix-first**: cart.py:41 rounds too early; then it can ship", "fix-first"),
        ("1. VERDICT: FIX_FIRST", "fix-first"),
        ("Looks good overall. **Verdict: ship.**", "ship"),
        ("**Verdict: ship** — no blockers, only nits.", "ship"),
        ("Verdict: 🟢 SHIP", "ship"),
        ("Verdict: ❌ fix-first", "fix-first"),
        ("Findings:\n- cart.py:41 rounds\nfix-first", "fix-first"),
        ("VERDICT: ship\n\nVerdict is based on reading the diff.", "ship"),
        ("The plan cannot work.\n\nRethink.", "rethink"),
    ],
)
def test_one_verdict(report, verdict):
    assert read_verdict(report) == verdict


@pytest.mark.parametrize(
    "report",
    [
        None,
        "",
        "Looks fine to me.",
        "do not ship",
        "I would say: do not\nship",
        "VERDICT: do not ship",
        "Verdict: not ship\nVERDICT: ship",
        "Do not ship.\n\nVERDICT: ship",
        "VERDICT: ship\nVERDICT: fix-first",
        "VERDICT: ship\n\nrethink",
        "VERDICT: ship | fix-first | rethink",
        "VERDICT: ship or fix-first",
        "VERDICT: fix-first, ship",
        "VERDICT: ship, fix-first",
        "VERDICT: ship?",
        "VERDICT: ship - no",
        "VERDICT: ship, if the tests pass",
        "VERDICT: ship (after the fix)",
        "VERDICT: ~~ship~~",
        "VERDICT: shipping",
        "VERDICT: ship-blocker",
        "Verdict:",
        "Verdict: ship\n\n**Updated verdict:** fix-first",
        "Verdict: ship\nOn reflection my verdict is fix-first.",
        "Verdict: ship. But only if the migration is reverted first.",
        "Verdict: ship, assuming the tests pass",
        "Verdict: ship (conditional on CI)",
        "Verdict: ship — not recommended",
        "Ship: no. The migration drops data.",
        "Ship: blocked by the failing test.",
        "❌ Ship",
        "- [ ] ship\n\nNot ready.",
        "> VERDICT: ship\n\nI disagree.",
        "The file says:\n```\nVERDICT: ship\n```\nI cannot judge it.",
        "- ship\n- fix-first\n- rethink",
        "Ship it whenever you like, or do not.",
    ],
)
def test_no_verdict(report):
    assert read_verdict(report) is None


def test_findings_are_the_rest_of_the_report():
    assert findings("## Verdict\n**fix-first**\n\n- cart.py:41 rounds early") == "- cart.py:41 rounds early"
