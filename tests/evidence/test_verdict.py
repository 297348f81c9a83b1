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
        "- ship\n- fix-first\n- rethink",
        "Ship it whenever you like, or do not.",
    ],
)
def test_no_verdict(report):
    assert read_verdict(report) is None


def test_findings_are_the_rest_of_the_report():
    assert findings("## Verdict\n**fix-first**\n\n- cart.py:41 rounds early") == "- cart.py:41 rounds early"
