"""Lists lanes, from an index that is first brought up to date."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.evidence.index import queries
from orrery_engine.evidence.index.refresh import Refresh
from orrery_engine.evidence.index.store import discard, index_path, is_damage, open_index
from orrery_engine.evidence.lanes import Lane, LaneFilter, Problem


class Listing(Struct, frozen=True):
    lanes: list[Lane]
    total: int  # Before the limit.
    problems: list[Problem]


def list_lanes(context: Context, wanted: LaneFilter, limit: int | None = None) -> Listing:
    """The index is only a cache: a damaged one is rebuilt, and one that cannot be stored is kept in memory."""
    path = index_path(context)
    with suppress(OSError, sqlite3.Error):
        try:
            return _list(context, path, wanted, limit)
        except (sqlite3.Error, msgspec.DecodeError) as error:
            if not is_damage(error):
                raise
            discard(path)
            return _list(context, path, wanted, limit)
    return _list(context, None, wanted, limit)


def _list(context: Context, path: Path | None, wanted: LaneFilter, limit: int | None) -> Listing:
    with closing(open_index(path)) as index:
        refresh = Refresh(context, index)
        refresh.note_everything()
        refresh.apply()
        refresh.follow_role_files()
        lanes = queries.lanes(index, wanted, limit=limit or -1)
        return Listing(lanes, queries.count(index, wanted) if limit else len(lanes), queries.problems(index))
