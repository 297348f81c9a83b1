"""`orrery gate`: which changed files hold contents that no accepted run covers."""

import os
import sqlite3
from datetime import datetime
from pathlib import Path

from msgspec import Struct, structs

from orrery_engine.core.context import Context, is_git_root
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.core.ledger import ledger_path, open_ledger
from orrery_engine.runs.site import is_litter_name
from orrery_engine.runs.tree.git import Entry, Git, is_gitlink, raw_differences
from orrery_engine.runs.tree.hashing import hash_files
from orrery_engine.runs.tree.snapshot import Change, Snapshot, between, compare, take

_BY_CONTENTS = "SELECT run, waiver FROM coverage WHERE (repository, path, entry) = (?1, ?2, ?4) ORDER BY run IS NULL"
# Sol sees a change from the commit of its time. So over a range, a commit in between must have been covered too.
_FROM_THE_BASE = """
    WITH RECURSIVE reached(entry) AS (
        SELECT ?3 UNION SELECT coverage.entry FROM reached, coverage
        WHERE (repository, path, base) = (?1, ?2, reached.entry))
    SELECT run, waiver FROM coverage WHERE (repository, path, entry) = (?1, ?2, ?4) AND base IN reached
    ORDER BY run IS NULL"""


class Covered(Struct, frozen=True):
    path: str
    change: Change
    run: str | None = None
    waiver: str | None = None

    @property
    def holds(self) -> bool:
        return self.run is not None or self.waiver is not None


def cover(
    ledger: sqlite3.Connection,
    repository: str,
    changes: dict[str, Change],
    now: datetime,
    *,
    run: str | None = None,
    waiver: str | None = None,
) -> None:
    rows = [
        (repository, _key(path), before or "", after or "", run, waiver, now.isoformat())
        for path, (before, after) in changes.items()
    ]
    ledger.executemany("INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def gate(context: Context, workspace: Path, *, staged: bool = False, commits: str | None = None) -> list[Covered]:
    """Of the staged files, of a range of commits, or else of the working tree against HEAD."""
    if not is_git_root(workspace):
        raise OrreryError(f"{workspace} is not a git repository's root.", "Run it in one.")
    git = Git(context, workspace)
    if staged:
        changes = _staged(context, git, git.line("rev-parse", "-q", "--verify", "HEAD") or git.empty_tree())
        if merged := git.line("rev-parse", "-q", "--verify", "MERGE_HEAD"):  # What a merge brings in is not new.
            changes = {path: changes[path] for path in _staged(context, git, merged) if path in changes}
    elif commits is not None:
        changes = _expanded(git, between(git, *_ends(git, commits)))
    else:
        now = take(git)
        changes = compare(git, Snapshot({"": now.heads[""]}), now)
        changes = {path: change for path, change in changes.items() if change.before or not is_litter_name(path)}
    found = _look_up(context, git, changes, _FROM_THE_BASE if commits else _BY_CONTENTS)
    return _through_filters(context, git, found) if staged or commits else found


def waive(context: Context, workspace: Path, files: list[Covered], reason: str) -> None:
    """Only on a person's word. It covers exactly these contents."""
    context.refuse_launched_worker()
    changes, repository = {file.path: file.change for file in files}, Git(context, workspace).common_folder()
    with open_ledger(context) as ledger, transaction(ledger):
        cover(ledger, repository, changes, context.now(), waiver=reason)


def _staged(context: Context, git: Git, commit: str) -> dict[str, Change]:
    # During `git commit -a`, this variable names what is about to be committed.
    index = str(context.cwd / name) if (name := context.env.get("GIT_INDEX_FILE")) else ""
    return _expanded(git, raw_differences(git("diff-index", "--cached", "-z", "--no-renames", commit, index=index)))


def _look_up(context: Context, git: Git, changes: dict[str, Change], query: str) -> list[Covered]:
    if not ledger_path(context).exists():
        return [Covered(path, change) for path, change in changes.items()]
    repository, found = git.common_folder(), []
    with open_ledger(context) as ledger:
        for path, change in changes.items():
            values = (repository, _key(path), change.before or "", change.after or "")
            found.append(Covered(path, change, *ledger.execute(query, values).fetchone() or ()))
    return found


def _through_filters(context: Context, git: Git, found: list[Covered]) -> list[Covered]:
    """A receipt names a file as it lies in the tree. A commit holds what a filter such as git-crypt makes of that."""
    doubtful = {file.path: file.change.after for file in found if not file.holds and (git.root / file.path).is_file()}
    if not doubtful or not any(key.startswith("filter.") and ".lfs." not in key for key in git.config):
        return found
    plain, filtered = (hash_files(Git(context, git.root, run_filters=run), doubtful) for run in (False, True))
    converted = {
        path: Change(None, plain[path]) for path in doubtful if plain[path] != filtered[path] == doubtful[path]
    }
    covered = {file.path: file for file in _look_up(context, git, converted, _BY_CONTENTS)}
    return [structs.replace(covered.get(file.path, file), change=file.change) for file in found]


def _expanded(git: Git, differences: dict[str, tuple[Entry, Entry]]) -> dict[str, Change]:
    """A submodule stands for its files."""
    changes: dict[str, Change] = {}
    for path, (before, after) in differences.items():
        if is_gitlink(after) and is_git_root(git.root / path):
            old, new = (entry.split()[1] if entry and is_gitlink(entry) else None for entry in (before, after))
            inner = git.below(path)
            changes |= {f"{path}/{name}": each for name, each in _expanded(inner, between(inner, old, new)).items()}
        else:
            changes[path] = Change(before, after)
    return changes


def _ends(git: Git, commits: str) -> tuple[str | None, str]:
    """`A..B` and `A...B` are what B adds to their common ancestor. One commit is what it adds to its parent."""

    def commit(name: str) -> str:
        if found := git.line("rev-parse", "-q", "--verify", "--end-of-options", f"{name or 'HEAD'}^{{commit}}"):
            return found
        raise BadArgumentError(f"{name!r} is not a commit here.", "Give a commit, or a range such as main..HEAD.")

    first, dots, last = commits.replace("...", "..").partition("..")
    if dots:
        return git.line("merge-base", commit(first), commit(last)) or None, commit(last)
    return git.line("rev-parse", "-q", "--verify", f"{commit(first)}^") or None, commit(first)


def _key(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
