"""A live view's reading of the index. Any thread may ask, and each has a connection of its own."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.bodies import Body
from orrery_engine.evidence.index import queries
from orrery_engine.evidence.index.queries import Summary
from orrery_engine.evidence.lanes import Lane, LaneFilter, Problem
from orrery_engine.evidence.proof import Proof

MARGIN = 150  # Lanes fetched on each side of what is in view.


class Viewport(Struct, frozen=True):
    top: int = 0
    height: int = 0
    cursor: int = 0
    anchor: tuple[str, str] | None = None  # The lane under the cursor, to be kept there as others come and go.


class Page(Struct, frozen=True):
    total: int = 0
    offset: int = 0
    lanes: list[Lane] = []
    shift: int = 0  # How far the anchor has moved.

    def lane_at(self, position: int) -> Lane | None:
        return self.lanes[position - self.offset] if 0 <= position - self.offset < len(self.lanes) else None


class Overview(Struct, frozen=True):
    summary: Summary = Summary()
    everywhere: int = 0  # Lanes in all workspaces.
    problems: list[Problem] = []


class Relation(Enum):
    ITSELF = auto()
    NEXT_IN_CHAT = auto()
    UNRELATED = auto()


class Board:
    def __init__(self, index: str) -> None:
        self._uri = f"{Path(index).as_uri()}?mode=rw"
        self._idle: list[sqlite3.Connection] = []

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def page(self, wanted: LaneFilter, view: Viewport) -> Page:
        with self._snapshot() as index:
            shift = 0
            if view.anchor and (position := queries.position(index, wanted, view.anchor)) is not None:
                shift = position - view.cursor
            total = queries.count(index, wanted)
            offset = max(0, min(view.top + shift, total - view.height) - MARGIN)
            return Page(total, offset, queries.lanes(index, wanted, offset, view.height + 2 * MARGIN), shift)

    def overview(self, workspace: str | None, now: datetime) -> Overview:
        with self._snapshot() as index:
            summary = queries.summary(index, LaneFilter(workspace=workspace), now)
            return Overview(summary, queries.count(index, LaneFilter()), queries.problems(index))

    def proof(self, lane: Lane) -> Proof | None:
        with self._snapshot() as index:
            return queries.proof(index, lane.key)

    def review_for(self, lane: Lane | None, latest: Lane | None) -> tuple[Lane, Relation] | None:
        """The review to show beside a lane: itself, the next in its chat, or else the latest."""
        if lane and lane.body is Body.SOL:
            return lane, Relation.ITSELF
        with self._snapshot() as index:
            if lane and (following := queries.next_review(index, lane)):
                return following, Relation.NEXT_IN_CHAT
        return (latest, Relation.UNRELATED) if latest else None

    def gone_wrong(self, workspace: str | None, after: float, until: float) -> list[Lane]:
        with self._snapshot() as index:
            return queries.gone_wrong(index, LaneFilter(workspace=workspace), after, until)

    @contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
        try:
            index = self._idle.pop()
        except IndexError:
            index = sqlite3.connect(self._uri, uri=True, isolation_level=None, check_same_thread=False)
        try:
            with index:
                index.execute("BEGIN")
                yield index
        finally:
            self._idle.append(index)
