import pytest
from hypothesis import given
from hypothesis import strategies as st

from orrery_engine.runs.flags import flags_in
from orrery_engine.runs.spec import Spec, SpecError, as_markdown, checked, parse_spec, read_spec
from orrery_engine.runs.territory import Territory

CLEAN = """---
lane: routine
reason: One function.
---
## Objective
Add `total()`.
## Files
- cart.py
- tests/test_cart.py
## Interfaces
`total(cart)`
## Constraints
None.
## Verification
- `python3 -m unittest`
"""


def test_the_five_parts():
    spec = Spec("Add `total()`.", ["cart.py", "tests/test_cart.py"], "`total(cart)`", "None.", ["python3 -m unittest"])
    assert parse_spec(CLEAN) == checked("routine", "One function.", spec)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n\n"),
        ("---\nlane", "\ufeff\n---\nLane"),
        ("routine", "'Routine'  # or high"),
        ("reason: One function.", "reason: >\n  One\n  function."),
        ("## Files", "### **FILES:**"),
        ("## Objective", "# A title\n## Objective"),
        ("## Interfaces", "## Interface"),
        ("- cart.py", "* `./cart.py` (new): see `total`"),
        ("- cart.py\n- tests/test_cart.py", "1. `cart.py`, `tests/test_cart.py`"),
        ("- cart.py", "- Modify: cart.py (add `total()`)"),
        ("- cart.py\n- tests/test_cart.py", "- cart.py, tests/test_cart.py"),
        ("- cart.py\n- tests/test_cart.py", "- `cart.py` and `tests/test_cart.py`\n## Do not touch\n- auth.py"),
        ("- `python3 -m unittest`", "```\npython3 \\\n-m unittest\n```"),
        ("- cart.py", "- [ ] cart.py — the function"),
        ("- `python3 -m unittest`", "```sh\n# All of them\n$ python3 -m unittest\n```"),
        ("- `python3 -m unittest`", "These must pass:\n- Run `python3 -m unittest` twice"),
        ("- `python3 -m unittest`", "- python3 -m unittest"),
        ("- `python3 -m unittest`", "- `python3 -m unittest`\n## Notes\n- Mind the rounding."),
    ],
)
def test_a_file_as_people_write_it(tmp_path, old, new):
    (tmp_path / "spec.md").write_bytes(CLEAN.replace(old, new).encode())
    found, clean = read_spec(tmp_path / "spec.md"), parse_spec(CLEAN)
    assert (found.lane, found.reason, found.spec.title) == (clean.lane, clean.reason, clean.spec.title)
    assert (found.spec.files, found.spec.verification) == (clean.spec.files, clean.spec.verification)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("## Constraints\nNone.\n", "", "constraints is missing"),
        ("lane: routine\n", "", "the lane is missing"),
        ("routine", "fast", "'fast'; it must be routine, high or luna"),
        ("One function.", "", "reason for the lane is missing"),
        ("cart.py\n-", "../cart.py\n-", "inside it"),
        ("cart.py\n-", "/etc/passwd\n-", "inside it"),
        ("cart.py\n-", ".GIT/hooks/x\n-", "git's own"),
        ("`python3 -m unittest`", "`a` and `b`", "which command"),
        ("`python3 -m unittest`", "All tests still pass", "which command"),
        ("- `python3 -m unittest`", "- `a`\npytest -q", "not a list item"),
        ("- `python3 -m unittest`", "```\ncd web\nnpm test\n```", "join 'cd web' to the next"),
        ("- cart.py", "- the cart module", "which file"),
        ("- tests/test_cart.py", "### Do not touch\n- auth.py", "not a list item"),
        ("None.", "x" * 300_000, "at most 256 KiB"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_missing_is_named(tmp_path, old, new, cause):
    (tmp_path / "spec.md").write_text(CLEAN.replace(old, new))
    with pytest.raises(SpecError, match=cause):
        read_spec(tmp_path / "spec.md")


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "spec.md").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(SpecError, match="UTF-8"):
        read_spec(tmp_path / "spec.md")


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text("-#`*:\n \\.\0\x1b[é", max_size=8))
def test_a_mutated_file_is_refused_or_reads_back_the_same(start, length, insert):
    try:
        request = parse_spec(CLEAN[:start] + insert + CLEAN[start + length :])
    except SpecError:
        return
    assert all(text.isprintable() and text for text in (*request.spec.files, *request.spec.verification))
    assert as_markdown(request.spec).count("## ") >= 5


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("src", ["src/a.py", "src/b/c.py"], ["src2/a.py", "a/src/b.py"]),
        ("src/*.py", ["src/a.py"], ["src/b/c.py", "src/a.pyc"]),
        ("src/**/*.py", ["src/a.py", "src/b/c.py"], ["a.py"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
        (
            ".",
            ["a", "b/c", ".github/workflows/ci.yml"],
            [".claude/settings.json", ".Codex/config.toml", ".husky/pre-push"],
        ),
        (".claude/skills", [".claude/skills/a.md"], [".claude/settings.json"]),
    ],
)
def test_what_an_entry_stands_for(entry, inside, outside):
    assert [path for path in inside + outside if path in Territory([entry])] == inside


@pytest.mark.parametrize(
    ("one", "two", "overlap"),
    [
        ("a.py", "a.py", True),
        ("src", "src/a.py", True),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src", True),
        ("**/*.py", "lib", True),
        ("src/a*", "src/*b", True),
        (".", "a.py", True),
        ("src/*.py", "src/*.js", False),
        ("src/*.py", "src/a.js", False),
        ("src", "src2", False),
        ("src/**", "lib/**", False),
    ],
)
def test_overlap(one, two, overlap):
    assert [bool(Territory([a]).overlap(Territory([b]))) for a, b in ((one, two), (two, one))] == [overlap] * 2


def test_a_moved_test_and_a_moved_skip_are_not_flagged():
    diff = "diff --git \n--- a/t.py\n+++ b/t.py\n@@\n-@skip('x')\n-def test_a():\n+@skip('y')\n+def test_a():\n"
    assert flags_in(diff, {"t.py": "100644 a"}, ["pytest"]) == []
