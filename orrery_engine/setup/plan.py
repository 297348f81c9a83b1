"""A plan: every byte that an operation would change, and what it would then record."""

import sqlite3
from bisect import bisect_left
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from orrery_engine.setup.ownership import State, content_of, digest, state_of
from orrery_engine.setup.surface_diff import diff_lines


class Operation(StrEnum):
    INSTALL = "install"
    UNINSTALL = "uninstall"
    RESET = "reset"
    ADOPT = "adopt"
    FORGET = "forget"
    REFRESH = "refresh"
    CONNECT = "connect"
    DISCONNECT = "disconnect"


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    REMOVE = "remove"
    KEEP = "keep"
    BLOCKED = "blocked"


class Change(Struct, frozen=True):
    path: Path
    before: bytes | None
    after: bytes | None
    state: State | None = None  # None for a host's own settings file.
    role: str | None = None
    mode: int = 0o644  # If it is new.

    @classmethod
    def to(cls, path: Path, after: bytes | None, recorded: dict[str, str], role: str | None = None) -> "Change":
        """Of one of Orrery's own files. One that is not Orrery's to remove is left as it is."""
        before = content_of(path)
        state = State.INTACT if before is not None and before == after else state_of(before, recorded.get(str(path)))
        return cls(path, before, before if after is None and state is not State.INTACT else after, state, role)

    @property
    def action(self) -> Action:
        if self.before == self.after:
            return Action.KEEP
        if self.state in (State.EDITED, State.FOREIGN):
            return Action.BLOCKED
        return Action.CREATE if self.before is None else Action.REMOVE if self.after is None else Action.UPDATE

    def diff(self) -> list[str]:
        """The lines around an entry in a settings file may hold another server's keys, and are not shown."""
        if self.action is Action.BLOCKED:
            return []
        before, after = ((content or b"").decode("utf-8-sig", "replace") for content in (self.before, self.after))
        if self.state is None:
            before, after = _without_shared_line_parts(before, after)
        return diff_lines(before, after, context=2 if self.state else 0)


def common_ends(before: str, after: str) -> tuple[int, int]:
    """How many characters the two share at their start, and then at their end."""
    start = _shared(before, after)
    return start, _shared(before[start:][::-1], after[start:][::-1])


def _shared(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda end: one[: end + 1] != other[: end + 1])


def _without_shared_line_parts(before: str, after: str) -> tuple[str, str]:
    """A settings file may be one long line."""
    if min(before.strip().count("\n"), after.strip().count("\n")) > 0:
        return before, after
    start, end = common_ends(before, after)
    return before[start : len(before) - end], after[start : len(after) - end]


class Plan(Struct, frozen=True, kw_only=True):
    operation: Operation
    summary: str
    changes: list[Change] = []
    warnings: list[str] = []
    basis: object = None  # The ledger's records that it rests on, and those that it would write.
    record: Callable[[sqlite3.Connection], None]
    workspace: Path | None = None
    client: str | None = None
    role_ids: dict[str, str] = {}
    affects_every_project: bool = False
    next_step: str = ""

    @property
    def digest(self) -> str:
        files = [[str(c.path), *(None if b is None else digest(b) for b in (c.before, c.after))] for c in self.changes]
        return digest(msgspec.json.encode([self.operation, files, self.basis], order="sorted"))

    @property
    def obstacles(self) -> list[str]:
        why = {State.EDITED: "was edited after Orrery wrote it", State.FOREIGN: "is not Orrery's"}
        return [
            f"{change.path} {why[change.state]}, and is never overwritten."
            for change in self.changes
            if change.action is Action.BLOCKED and change.state
        ]

    @property
    def listed_changes(self) -> list[Change]:
        return [change for change in self.changes if (change.before, change.after) != (None, None)]

    def paths(self, *actions: Action) -> list[str]:
        return [str(change.path) for change in self.changes if change.action in actions]


def kept_warnings(changes: list[Change]) -> list[str]:
    left = (change for change in changes if change.state in (State.EDITED, State.FOREIGN))
    return [f"{change.path} was edited, so it stays." for change in left if change.action is Action.KEEP]
