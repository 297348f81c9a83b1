"""Questions that the command and the dashboard put to the index."""

import sqlite3
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct

from orrery_engine.core.bodies import Body
from orrery_engine.evidence.lanes import LONGEST_SILENCE, Lane, LaneFilter, Problem
from orrery_engine.evidence.proof import Proof, Status

HISTORY_STEPS = 24
_NEWEST_FIRST = "ORDER BY started DESC, host DESC, id DESC"
_SPANS = (timedelta(hours=1), timedelta(days=1), timedelta(days=7), timedelta(days=30))
_decode_lane = msgspec.msgpack.Decoder(Lane).decode


class Usage(Struct):
    lanes: int = 0
    tokens: int = 0
    seconds: float = 0.0
    history: list[int] = msgspec.field(default_factory=lambda: [0] * HISTORY_STEPS)  # Tokens, oldest step first.


class Summary(Struct, frozen=True):
    counts: dict[Status, int] = {}
    usage: dict[Body | None, Usage] = {}
    span: timedelta = _SPANS[0]  # How far back the histories reach.
    latest: dict[Body, Lane] = {}
    working: list[Lane] = []


def lanes(index: sqlite3.Connection, wanted: LaneFilter, offset: int = 0, limit: int = -1) -> list[Lane]:
    where, values = _where(wanted)
    page = f"SELECT started, host, id FROM lanes WHERE {where} {_NEWEST_FIRST} LIMIT ? OFFSET ?"
    return _lanes(index, page, [*values, limit, offset])


def count(index: sqlite3.Connection, wanted: LaneFilter) -> int:
    where, values = _where(wanted)
    return int(index.execute(f"SELECT count(*) FROM lanes WHERE {where}", values).fetchone()[0])


def position(index: sqlite3.Connection, wanted: LaneFilter, key: tuple[str, str]) -> int | None:
    """Where a lane stands in the listing. None if it is not in it."""
    where, values = _where(wanted)
    found = index.execute(
        f"SELECT started FROM lanes WHERE (host, id) = (?, ?) AND {where}", [*key, *values]
    ).fetchone()
    if found is None:
        return None
    newer = f"SELECT count(*) FROM lanes WHERE (started, host, id) > (?, ?, ?) AND {where}"
    return int(index.execute(newer, [*found, *key, *values]).fetchone()[0])


def proof(index: sqlite3.Connection, key: tuple[str, str]) -> Proof | None:
    found = index.execute("SELECT proof FROM proofs WHERE (host, id) = (?, ?)", key).fetchone()
    return msgspec.msgpack.decode(found[0], type=Proof) if found else None


def next_review(index: sqlite3.Connection, lane: Lane) -> Lane | None:
    """The first review that the lane's parent asked for after it."""
    page = """SELECT started, host, id FROM proofs CROSS JOIN lanes USING (host, id)
              WHERE reviewed_chat = ? AND +host = ? AND started >= ? ORDER BY started LIMIT 1"""
    return next(iter(_lanes(index, page, [lane.parent, lane.host, lane.started and lane.started.timestamp()])), None)


def gone_wrong(index: sqlite3.Connection, wanted: LaneFilter, after: float, until: float) -> list[Lane]:
    """Lanes that went wrong between two moments, and still are."""
    where, values = _where(wanted)
    page = f"SELECT started, host, id FROM lanes WHERE wrong_since > ? AND wrong_since <= ? AND {where}"
    return _lanes(index, page, [after, until, *values])


def problems(index: sqlite3.Connection) -> list[Problem]:
    rows = index.execute("SELECT host, path, problem FROM logs WHERE problem IS NOT NULL ORDER BY path")
    return [Problem(*row) for row in rows]


def summary(index: sqlite3.Connection, wanted: LaneFilter, now: datetime) -> Summary:
    where, values = _where(wanted)
    oldest = index.execute(f"SELECT started FROM lanes WHERE started > 0 AND {where} ORDER BY 1 LIMIT 1", values)
    age = next((now.timestamp() - started for (started,) in oldest), 0)
    result = Summary(span=next((span for span in _SPANS if span.total_seconds() >= age), _SPANS[-1]))
    groups = index.execute(
        f"""SELECT body, status, min(max(CAST((? - started) / ? AS INTEGER), 0), {HISTORY_STEPS}),
                   count(*), total(tokens), total(seconds), max(started), host, id
            FROM lanes WHERE {where} GROUP BY 1, 2, 3 ORDER BY max(started)""",
        [now.timestamp(), result.span.total_seconds() / HISTORY_STEPS, *values],
    )
    newest = {}
    for name, status, steps_ago, lane_count, tokens, seconds, *identity in groups:
        body = Body(name) if name else None
        result.counts[Status(status)] = result.counts.get(Status(status), 0) + lane_count
        usage = result.usage.setdefault(body, Usage())
        usage.lanes += lane_count
        usage.tokens += int(tokens)
        usage.seconds += seconds
        if steps_ago < HISTORY_STEPS:
            usage.history[-1 - steps_ago] += int(tokens)
        if body:
            newest[body] = identity
    for body, identity in newest.items():
        result.latest.update((body, lane) for lane in _lanes(index, "SELECT ? started, ? host, ? id", identity))
    recent = f"SELECT started, host, id FROM lanes INDEXED BY lanes_open WHERE open_at > ? AND {where} LIMIT 1000"
    result.working.extend(_lanes(index, recent, [(now - LONGEST_SILENCE).timestamp(), *values]))
    return result


def _lanes(index: sqlite3.Connection, page: str, values: list[Any]) -> list[Lane]:
    rows = index.execute(f"SELECT lane FROM ({page}) CROSS JOIN proofs USING (host, id) {_NEWEST_FIRST}", values)
    return [_decode_lane(lane) for (lane,) in rows]


def _where(wanted: LaneFilter) -> tuple[str, list[Any]]:
    """The SQL holds only placeholders; all text travels as values."""
    terms: list[tuple[str, list[Any]]] = [("1", [])]

    def marks(choices: tuple[str, ...]) -> str:
        return ", ".join("?" * len(choices))

    if wanted.workspace is not None:
        below = wanted.workspace.rstrip("/")
        terms.append(("(workspace = ? OR (workspace >= ? AND workspace < ?))", [below, f"{below}/", f"{below}0"]))
    if wanted.hosts:
        terms.append((f"+host IN ({marks(wanted.hosts)})", list(wanted.hosts)))
    if wanted.roles:
        bodies = [role.lower() for role in wanted.roles]
        terms.append(
            (f"(role IN ({marks(wanted.roles)}) OR body IN ({marks(wanted.roles)}))", [*wanted.roles, *bodies])
        )
    if wanted.statuses:
        terms.append((f"status IN ({marks(wanted.statuses)})", [status.value for status in wanted.statuses]))
    if wanted.since:
        terms.append(("started >= ?", [wanted.since.timestamp()]))
    if wanted.until:
        terms.append(("started < ?", [wanted.until.timestamp()]))
    terms += [("instr(words, ?)", [word]) for word in wanted.search.casefold().split()[:32]]
    return " AND ".join(term for term, _ in terms), [value for _, values in terms for value in values]
