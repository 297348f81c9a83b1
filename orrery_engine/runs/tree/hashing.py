"""What git would store for some files of the working tree."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from orrery_engine.runs.tree.git import Entry, Git, joined, names

_LFS_VERSION = b"version https://git-lfs.github.com/spec/v1\n"


def hash_files(git: Git, indexed: Mapping[str, Entry]) -> dict[str, Entry]:
    """`indexed` has each file's present entry, by which git decides on line ends and modes. Nothing is stored."""
    if not indexed:
        return {}
    with git.scratch_index(indexed) as index:
        update = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        git(*update, stdin=joined(indexed), index=index)
        rows = (row.partition("\t") for row in names(git("ls-files", "-sz", index=index)))
    entries: dict[str, Entry] = dict.fromkeys(indexed) | {path: head[:-2] for head, _, path in rows}
    if "filter.lfs.clean" in git.config or "filter.lfs.process" in git.config:
        fields = names(git("check-attr", "-z", "--stdin", "filter", stdin=joined(indexed)))
        for path, value in zip(fields[::3], fields[2::3], strict=True):
            if value == "lfs" and (entry := entries[path]) and entry.startswith("100"):
                entries[path] = _as_lfs_pointer(git.root / path, entry)
    return entries


def _as_lfs_pointer(path: Path, entry: str) -> str:
    """What the LFS filter would give, without running it."""
    with path.open("rb") as file:
        if file.read(len(_LFS_VERSION)) in (_LFS_VERSION, b""):
            return entry
        file.seek(0)
        digest, size = hashlib.file_digest(file, "sha256").hexdigest(), os.fstat(file.fileno()).st_size
    pointer = _LFS_VERSION + f"oid sha256:{digest}\nsize {size}\n".encode()
    mode, blob = entry.split()
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return f"{mode} {hashlib.new(algorithm, b'blob %d%c%b' % (len(pointer), 0, pointer)).hexdigest()}"
