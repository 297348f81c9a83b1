"""Which paths a specification's files stand for: a file, a folder with all below it, or a pattern with `*`."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import Any

from orrery_engine.hosts.adapters import PROJECT_CONFIGURATION

GIT_HOOKS = (".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml")


class Territory:
    def __init__(self, entries: Collection[str], hooks: Collection[str] = ()) -> None:
        """`hooks` is where this repository keeps its git hooks, if that is in the workspace."""
        self.entries = entries
        self.named = frozenset(entry for entry in entries if "*" not in entry and entry != ".")
        self.roots = {_root_of(entry) for entry in entries}
        self._starts = tuple(self.roots)
        self._patterns = ["**" if entry == "." else entry for entry in entries if entry not in self.named]
        self._guarded = tuple(f"{path.lower()}/" for path in (*PROJECT_CONFIGURATION, *GIT_HOOKS, *hooks))
        explicit = self.guarded_entries()
        self._explicit = self if len(explicit) == len(entries) else Territory(explicit, hooks)

    def guarded_entries(self) -> list[str]:
        """Those in host configuration or git hooks."""
        return [entry for entry in self.entries if self._is_guarded(entry)]

    def __contains__(self, path: Any) -> bool:
        """Host configuration and git hooks are never swept in by a folder or a pattern above them."""
        return path.startswith(self._starts) and (self._explicit if self._is_guarded(path) else self)._reaches(path)

    def overlap(self, other: "Territory") -> str | None:
        """An entry under which both might own a file."""
        for one, two in ((self, other), (other, self)):
            for entry in one.entries:
                root = _root_of(entry)
                if two._reaches(root) or any(_may_meet(entry, pattern) for pattern in two._patterns):
                    return entry
        return None

    def _is_guarded(self, path: str) -> bool:
        return f"{path.lower()}/".startswith(self._guarded)

    def _reaches(self, path: str) -> bool:
        steps = path.split("/")
        line = accumulate(steps, "{}/{}".format)
        return not self.named.isdisjoint(line) or any(_fits(each.split("/"), steps) for each in self._patterns)


def _root_of(entry: str) -> str:
    """The part before any pattern."""
    return entry.partition("*")[0].rpartition("/")[0] if "*" in entry or entry == "." else entry


def _fits(pattern: list[str], steps: list[str]) -> bool:
    """The path, or a folder above it. `**` stands for any folders."""
    reached: Iterable[int] = {0}
    for part in pattern:
        if part == "**":
            reached = range(min(reached, default=len(steps) + 1), len(steps) + 1)
        else:
            reached = {at + 1 for at in reached if at < len(steps) and fnmatchcase(steps[at], _literal(part))}
    return bool(reached)


def _literal(part: str) -> str:
    """Brackets are common in file names, so only `*` is special."""
    return re.sub(r"[\[?]", r"[\g<0>]", part)


def _may_meet(entry: str, pattern: str) -> bool:
    if "*" not in entry:  # A name without a dot may be a folder, into which the pattern reaches.
        depth = entry.count("/") + 1
        is_folder = "." not in entry.rpartition("/")[2].lstrip(".")
        return is_folder and _fits(pattern.split("/")[:depth], entry.split("/")) and ("/" in pattern or "**" in pattern)
    (start, *_, end), (other_start, *_, other_end) = entry.split("*"), pattern.split("*")
    starts_alike = start.startswith(other_start) or other_start.startswith(start)
    return starts_alike and (end.endswith(other_end) or other_end.endswith(end))
