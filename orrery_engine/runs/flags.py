"""Spots what in a diff may make its checks mean less. Pure; it informs Sol and the user, and decides nothing."""

import posixpath
import re
from collections import Counter, defaultdict

from orrery_engine.core.text import listed, plural
from orrery_engine.runs.records import Contents

_SKIP = re.compile(
    r"\bmark\.(?:skip|xfail)|\bpytest\.(?:skip|xfail|importorskip)\(|@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b"
    r"|\bskipTest\(|\bSkipTest\b|\b(?:it|test|describe|suite|context)\.(?:skip|only|todo|fixme)\b|\b(?:xit|xtest|xdescribe)\("
    r"|\bskip: *true|\bt\.Skip(?:f|Now)?\(|#\[ignore|@(?:Disabled|Ignore)\b"
)
_TEST = re.compile(r"""\b(?:def|func|fn) ([Tt]est\w*)|\b(?:it|test)(?:\.\w+)?\( *["'`]([^"'`\n]{1,200})""")
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|__tests__/|spec/|test_[^/]*$)|[._](?:test|spec)\.\w+$")
_DEFINES_CHECKS = re.compile(
    r"(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|package\.json|pyproject\.toml|setup\.cfg|(?:pytest|tox|mypy)\.ini"
    r"|conftest\.py|noxfile\.py|\.?ruff\.toml|\.coveragerc|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|\.mocharc\.\w+"
    r"|(?:jest|vitest|vite|playwright|eslint)\.config\.\w+|tsconfig\.json|[^/]*\.mk)$|^\.github/workflows/|^\.ci/"
)
_CLUES = ("est", "kip", "xfail", "it(", "it.", "describe", "suite.", "context.", "gnore", "Disabled", "Failure")
_NOT_SHOWN = re.compile(r"^Binary files .* and b/(.*) differ$", re.MULTILINE)
# unittest, pytest, node and jest, each of which can pass with none.
_NO_TEST_RAN = re.compile(r"^(?:Ran 0 tests|[= ]*no tests ran|[#ℹ] tests 0$|No tests found)", re.MULTILINE)
MOST_FLAGS = 50


def flags_in(diff: str, contents: Contents, commands: list[str]) -> list[str]:
    skips: Counter[str] = Counter()
    removed: defaultdict[str, set[str]] = defaultdict(set)
    added: set[str] = set()
    path, in_head = "", False
    clues = [clue for clue in _CLUES if clue in diff]
    for line in diff.split("\n") if clues else ():
        if line.startswith(("diff --git ", "@@")):
            in_head = line[0] == "d"
        elif in_head:
            path = line[6:].rstrip("\t") if line.startswith(("--- a/", "+++ b/")) else path
        elif line.startswith(("+", "-")) and any(map(line.__contains__, clues)):
            line = line[:1000]
            skips[path] += bool(_SKIP.search(line)) * (1 if line[0] == "+" else -1)
            if test := _TEST.search(line):
                (added if line[0] == "+" else removed[path]).add(test[1] or test[2])
    flags = [f"{path} adds {plural(count, 'skip')}" for path, count in skips.items() if count > 0]
    flags += [f"{path} deletes {listed(gone)}" for path, names in removed.items() if (gone := names - added)]
    scripts = {posixpath.normpath(word) for command in commands for word in command.split() if word.endswith(".sh")}
    scripts |= {posixpath.normpath(command.split()[0]) for command in commands}
    flags += [f"{path} is binary, so the diff does not show it" for path in _NOT_SHOWN.findall(diff)]
    for path, entry in contents.items():
        if posixpath.basename(path) == ".gitignore":
            flags.append(f"{path} is changed, and what it hides is not in the diff")
        elif entry is None and is_test_file(path) and path not in removed:
            flags.append(f"{path}, a test file, is deleted")
        elif _DEFINES_CHECKS.search(path) or path in scripts:
            flags.append(f"{path}, which defines the checks, is changed")
    return flags[:MOST_FLAGS] + [f"and {len(flags) - MOST_FLAGS} more"] * (len(flags) > MOST_FLAGS)


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def ran_no_test(output: str) -> bool:
    return _NO_TEST_RAN.search(output) is not None
