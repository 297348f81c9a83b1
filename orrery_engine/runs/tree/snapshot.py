"""A snapshot: each repository's commit, and every file that differs from it. Its cost is one `git status`."""

import json
import os
import stat
import time
from collections.abc import Collection, Container
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from orrery_engine.core.context import is_git_root, require_folder
from orrery_engine.core.files import replace_file
from orrery_engine.runs.tree.git import GITLINK, Entry, Git, entry_of, is_gitlink, names, raw_differences
from orrery_engine.runs.tree.hashing import hash_files

SETTLED_NANOSECONDS = 2 * 10**9  # A younger file could change again without its times moving.


class Loose(NamedTuple):
    committed: Entry
    present: Entry
    stamp: str  # While it holds, the file need not be hashed again.


class Snapshot(Struct, frozen=True):
    heads: dict[str, str]  # By prefix: "" for the workspace, "lib/" for a submodule.
    loose: dict[str, Loose] = {}
    inode: int = 0  # The workspace's, by which it is known again after a move.

    def save(self, path: Path) -> None:
        replace_file(path, json.dumps(msgspec.to_builtins(self)).encode())  # Unlike msgspec, json takes any file name.

    @classmethod
    def load(cls, path: Path) -> "Snapshot":
        return msgspec.convert(json.loads(path.read_bytes()), cls)

    def only(self, paths: Container[str]) -> "Snapshot":
        return Snapshot(self.heads, {path: loose for path, loose in self.loose.items() if path in paths})

    def repository_of(self, path: str) -> str:
        return max((prefix for prefix in self.heads if path.startswith(prefix)), key=len)


class Change(NamedTuple):
    before: Entry
    after: Entry


def take(
    git: Git, earlier: Snapshot | None = None, named: Collection[str] = (), only: Collection[str] = ()
) -> Snapshot:
    """`named` files are looked at even if ignored. With `only`, it is right just for what lies at or below those."""
    require_folder(git.root)
    snapshot, known = Snapshot({}, {}, git.root.stat().st_ino), earlier.loose if earlier else {}
    prefixes = ["", *(prefix for prefix in (earlier.heads if earlier else ()) if prefix)]
    for prefix in prefixes:
        if prefix not in snapshot.heads and (not prefix or is_git_root(git.root / prefix)):
            prefixes += _read_repository(git.below(prefix), prefix, snapshot, known, named, only)
    return snapshot


def compare(git: Git, old: Snapshot, new: Snapshot) -> dict[str, Change]:
    """By contents, whatever became of HEAD."""
    committed: dict[str, tuple[Entry, Entry]] = {}
    for prefix in sorted(old.heads | new.heads):
        before, after = (snapshot.heads.get(prefix) or _recorded_head(git, snapshot, prefix) for snapshot in (old, new))
        if before == after:
            committed.pop(prefix[:-1], None)
        elif not prefix or is_git_root(git.root / prefix):
            committed.pop(prefix[:-1], None)
            committed |= {prefix + path: pair for path, pair in between(git.below(prefix), before, after).items()}
        else:
            committed[prefix[:-1]] = (before and f"{GITLINK} {before}", after and f"{GITLINK} {after}")
    changes = {}
    for path in sorted({*committed, *old.loose, *new.loose}):
        was, now = old.loose.get(path), new.loose.get(path)
        unmoved = next((loose.committed for loose in (was, now) if loose), None)
        at_old_head, at_new_head = committed.get(path, (unmoved, unmoved))
        change = Change(was.present if was else at_old_head, now.present if now else at_new_head)
        if change.before != change.after:
            changes[path] = change
    return changes


def between(git: Git, old: str | None, new: str | None) -> dict[str, tuple[Entry, Entry]]:
    trees = (commit or git.empty_tree() for commit in (old, new))
    return raw_differences(git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", *trees))


def _recorded_head(git: Git, snapshot: Snapshot, prefix: str) -> str | None:
    """The commit of a submodule that was not checked out at the time."""
    outer = snapshot.repository_of(prefix)
    if not is_git_root(git.root / outer):
        return None
    row = git.below(outer).line("ls-tree", snapshot.heads[outer], "--", prefix[len(outer) : -1])
    return row.split()[2] if is_gitlink(row) else None


def _read_repository(
    git: Git, prefix: str, into: Snapshot, known: dict[str, Loose], named: Collection[str], only: Collection[str]
) -> list[str]:
    """Gives the repositories inside it."""
    whole = not only or any(root == "" or prefix.startswith(f"{root}/") for root in only)
    limits = [] if whole else [root[len(prefix) :] for root in only if root.startswith(prefix)] or [".git"]
    status = ("status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=all")
    head = git.line("rev-parse", "-q", "--verify", "HEAD") or git.empty_tree()
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(git, "ls-files", "-svz", "--", *limits)
        committed, nested = _parse_status(git(*status, "--", *limits))
    # An untracked worktree is another checkout, where someone else is at work.
    nested = [path for path in nested if not (git.root / path / ".git").is_file()]
    wanted = {path[len(prefix) :] for path in (*named, *known) if path.startswith(prefix)}
    unlisted = wanted - committed.keys()
    # Tags other than H mark files that status was told to overlook.
    for row in names(listing.result()):
        if row[0] != "H" or row[3] == "6" or (unlisted and row[row.index("\t") + 1 :] in unlisted):
            facts, _, path = row.partition("\t")
            if is_gitlink(facts[2:]):
                nested.append(f"{path}/")
            elif row[0] not in "Ss" or os.path.lexists(git.root / path):
                committed.setdefault(path, facts[2:-2])
            unlisted.discard(path)
    committed |= {path: None for path in unlisted if _is_own(git.root, path)}
    into.heads[prefix] = head
    # To git there is no file behind a linked folder.
    is_real = cache(lambda folder: not folder or os.path.realpath(git.root / folder) == str(git.root / folder))
    root = str(git.root)
    stamps = {path: _stamp(f"{root}/{path}") if is_real(path.rpartition("/")[0]) else None for path in committed}
    stale = {}
    for path, entry in committed.items():
        earlier, stamp = known.get(prefix + path), stamps[path]
        if stamp is None or (stamp and earlier and earlier.stamp == stamp):
            into.loose[prefix + path] = Loose(entry, earlier.present if earlier and stamp else None, stamp or "")
        else:
            stale[path] = entry
    for path, present in hash_files(git, stale).items():
        into.loose[prefix + path] = Loose(stale[path], present, stamps[path] or "")
    return [prefix + path for path in nested]


def _parse_status(output: bytes) -> tuple[dict[str, Entry], list[str]]:
    """Each listed file with its committed entry, and the untracked repositories."""
    committed: dict[str, Entry] = {}
    nested = []
    for row in names(output):
        if row[0] == "1":
            fields = row.split(" ", 8)
            if GITLINK not in fields[3:6]:
                committed[fields[8]] = entry_of(fields[3], fields[6])
        elif row[0] == "u":
            fields = row.split(" ", 10)
            committed[fields[10]] = entry_of(fields[4], fields[8])
        elif row.endswith("/"):
            nested.append(row[2:])
        elif row[0] == "?":
            committed.setdefault(row[2:], None)
    return committed, nested


def _is_own(root: Path, path: str) -> bool:
    """False for a path inside a submodule."""
    return not any(is_git_root(root / folder) for folder in Path(path).parents[:-1])


def _stamp(file: str) -> str | None:
    """None if git would see no file there, and empty if its times cannot be trusted yet."""
    try:
        status = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        return None
    settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}" if settled else ""
