"""The contents behind a snapshot's entries: keeping them, writing them out, and their diff."""

import os
import shutil
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path

from orrery_engine.runs.tree.git import Entry, Git, is_gitlink
from orrery_engine.runs.tree.snapshot import Snapshot

LARGEST_SHOWN_BYTES = 20 * 1024 * 1024


def copy_files(source: Path, paths: Iterable[str], target: Path) -> None:
    """Links stay links."""
    for path in paths:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / path, target / path, follow_symlinks=False)


def check_out(git: Git, snapshot: Snapshot, entries: Mapping[str, Entry], target: Path) -> None:
    """Committed contents, with the line ends that they would have in the working tree."""
    files = sorted((snapshot.repository_of(path), path) for path, entry in entries.items() if entry)
    for prefix, group in groupby(files, lambda file: file[0]):
        inside = {path[len(prefix) :]: entries[path] for _, path in group if not is_gitlink(entries[path])}
        repository = git.below(prefix)
        with repository.scratch_index(inside) as index:
            repository("checkout-index", "--all", f"--prefix={target}/{prefix}", index=index)


def write_out(git: Git, snapshot: Snapshot, kept: Path, entries: Mapping[str, Entry], target: Path) -> None:
    """Files as they were in `snapshot`. `kept` has copies of those that no commit holds."""
    copies = {path for path, entry in entries.items() if entry and os.path.lexists(kept / path)}
    copy_files(kept, copies, target)
    check_out(git, snapshot, {path: entry for path, entry in entries.items() if path not in copies}, target)


def diff_of(git: Git, sides: Path) -> str:
    """Of the folders `a` and `b` in `sides`. It is made outside the repository, so no attribute can hide a file."""
    for side in "ab":
        (sides / side).mkdir(exist_ok=True)
    options = ("--no-index", "--no-prefix", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")
    # Where git converts line ends, the files on disk may have either kind.
    converted = ["--ignore-cr-at-eol"] * (git.config.get("core.autocrlf", "false") != "false")
    large = ("-c", f"core.bigFileThreshold={LARGEST_SHOWN_BYTES}", "-c", f"core.attributesFile={os.devnull}")
    return Git(git.context, sides)(*large, "diff", *options, *converted, "a", "b", ok=(0, 1)).decode(errors="replace")
