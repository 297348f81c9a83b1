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
from orrery_engine.runs.records import Contents
from orrery_engine.runs.site import is_litter_name
from orrery_engine.runs.tree.git import Entry, Git, is_gitlink, raw_differences
from orrery_engine.runs.tree.hashing import hash_files
from orrery_engine.runs.tree.snapshot import Snapshot, between, compare, take


class Covered(Struct, frozen=True):
    path: str
    entry: Entry
    run: str | None = None
    waiver: str | None = None

    @property
    def holds(self) -> bool:
        return self.run is not None or self.waiver is not None


def cover(
    ledger: sqlite3.Connection,
    repository: str,
    contents: Contents,
    now: datetime,
    *,
    run: str | None = None,
    waiver: str | None = None,
) -> None:
    rows = [(repository, _key(path), entry or "", run, waiver, now.isoformat()) for path, entry in contents.items()]
    ledger.executemany("INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?)", rows)


def gate(context: Context, workspace: Path, *, staged: bool = False, commits: str | None = None) -> list[Covered]:
    """Of the staged files, of a range of commits, or else of the working tree against HEAD."""
    if not is_git_root(workspace):
        raise OrreryError(f"{workspace} is not a git repository's root.", "Run it in one.")
    git = Git(context, workspace)
    if staged:
        # During `git commit -a`, this variable names what is about to be committed.
        index = str(context.cwd / name) if (name := context.env.get("GIT_INDEX_FILE")) else ""
        head = git.line("rev-parse", "-q", "--verify", "HEAD") or git.empty_tree()
        contents = _expanded(
            git, raw_differences(git("diff-index", "--cached", "-z", "--no-renames", head, index=index))
        )
    elif commits is not None:
        contents = _expanded(git, between(git, *_ends(git, commits)))
    else:
        now = take(git)
        changes = compare(git, Snapshot({"": now.heads[""]}), now).items()
        contents = {path: change.after for path, change in changes if change.before or not is_litter_name(path)}
    found = _look_up(context, git, contents)
    return _through_filters(context, git, found) if staged or commits else found


def waive(context: Context, workspace: Path, files: list[Covered], reason: str) -> None:
    """Only on a person's word. It covers exactly these contents."""
    context.refuse_launched_worker()
    with open_ledger(context) as ledger, transaction(ledger):
        contents = {file.path: file.entry for file in files}
        cover(ledger, Git(context, workspace).common_folder(), contents, context.now(), waiver=reason)


def _look_up(context: Context, git: Git, contents: Contents) -> list[Covered]:
    if not ledger_path(context).exists():
        return [Covered(path, entry) for path, entry in contents.items()]
    query = "SELECT run, waiver FROM coverage WHERE (repository, path, entry) = (?, ?, ?) ORDER BY run IS NULL LIMIT 1"
    repository = git.common_folder()
    with open_ledger(context) as ledger:
        return [
            Covered(path, entry, *ledger.execute(query, (repository, _key(path), entry or "")).fetchone() or ())
            for path, entry in contents.items()
        ]


def _through_filters(context: Context, git: Git, found: list[Covered]) -> list[Covered]:
    """A receipt names a file as it lies in the tree. A commit holds what a filter such as git-crypt makes of that."""
    doubtful = {file.path: file.entry for file in found if not file.holds and (git.root / file.path).is_file()}
    if not doubtful or not any(key.startswith("filter.") and ".lfs." not in key for key in git.config):
        return found
    filtered = hash_files(Git(context, git.root, run_filters=True), doubtful)
    same = {path: entry for path, entry in doubtful.items() if filtered[path] == entry}
    plain = {file.path: file for file in _look_up(context, git, hash_files(git, same))}
    return [structs.replace(plain[file.path], entry=file.entry) if file.path in plain else file for file in found]


def _expanded(git: Git, differences: dict[str, tuple[Entry, Entry]]) -> Contents:
    """A submodule stands for its files."""
    contents: Contents = {}
    for path, (before, after) in differences.items():
        if is_gitlink(after) and is_git_root(git.root / path):
            old, new = (entry.split()[1] if entry and is_gitlink(entry) else None for entry in (before, after))
            inner = git.below(path)
            contents |= {f"{path}/{name}": entry for name, entry in _expanded(inner, between(inner, old, new)).items()}
        else:
            contents[path] = after
    return contents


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
