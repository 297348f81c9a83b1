"""Turns the stored facts about some workers into their lanes and proofs."""

import os
import sqlite3
import time
from collections.abc import Collection
from functools import cache

import msgspec

from orrery_engine.core.observation import Delegation, Ending, Observation
from orrery_engine.evidence.dossier import Dossier
from orrery_engine.evidence.examiner import Examiner
from orrery_engine.evidence.lanes import Lane
from orrery_engine.hosts import HOSTS

_encode = msgspec.msgpack.Encoder().encode
_decode_observation = msgspec.msgpack.Decoder(Observation).decode
_decode_delegation = msgspec.msgpack.Decoder(Delegation).decode

_WITH_ANCESTORS = """
    WITH RECURSIVE line(id) AS (
        SELECT value FROM json_each(:ids)
        UNION SELECT parent FROM line CROSS JOIN facts USING (id) WHERE +host = :host AND parent IS NOT NULL)
    SELECT id FROM line WHERE id IN (SELECT value FROM json_each(:ids))
        OR EXISTS (SELECT 1 FROM facts WHERE facts.id = line.id AND +host = :host AND observed)"""
_FACTS_WITH_DESCENDANTS = """
    WITH RECURSIVE line(id) AS (
        SELECT value FROM json_each(:ids)
        UNION SELECT facts.id FROM line CROSS JOIN facts ON parent = line.id WHERE +host = :host)
    SELECT observed, fact FROM line CROSS JOIN facts USING (id) WHERE +host = :host"""
_STORE_LANE = """
    INSERT INTO lanes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (host, id) DO UPDATE SET
        (started, workspace, role, body, status, open_at, seconds, tokens, words, wrong_since) = (
            excluded.started, excluded.workspace, excluded.role, excluded.body, excluded.status, excluded.open_at,
            excluded.seconds, excluded.tokens, excluded.words,
            CASE WHEN excluded.wrong_since IS NOT NULL THEN coalesce(wrong_since, excluded.wrong_since) END)"""


class Judge:
    """For one pass. Call it inside the transaction that changed the facts."""

    def __init__(self, index: sqlite3.Connection, examiner: Examiner) -> None:
        self._index = index
        self._examiner = examiner
        self._real_path = cache(os.path.realpath)
        self._stamp = cache(examiner.stamp)

    def rejudge(self, host: str, ids: Collection[str]) -> None:
        """Judge these agents, and those that handed work to them, again."""
        index = self._index
        ids = [agent for (agent,) in index.execute(_WITH_ANCESTORS, {"host": host, "ids": _as_json(ids)})]
        dossier = Dossier()
        for observed, fact in index.execute(_FACTS_WITH_DESCENDANTS, {"host": host, "ids": _as_json(ids)}):
            dossier.add(_decode_observation(fact) if observed else _decode_delegation(fact))
        lanes, proofs, gone = [], [], []
        for agent in ids:
            if family := dossier.family(agent):
                proof = self._examiner.examine(family)
                lane = Lane.of(proof, proof.observed or family.worker)
                lanes.append(self._columns(lane))
                reviewed_chat = lane.parent if proof.review else None
                proofs.append(
                    (host, agent, family.worker.roles_from or "", reviewed_chat, _encode(lane), _encode(proof))
                )
            else:
                gone.append((host, agent))
        index.executemany(_STORE_LANE, lanes)
        index.executemany("INSERT OR REPLACE INTO proofs VALUES (?, ?, ?, ?, ?, ?)", proofs)
        index.executemany("DELETE FROM lanes WHERE host = ? AND id = ?", gone)
        index.executemany("DELETE FROM proofs WHERE host = ? AND id = ?", gone)
        # A workspace whose lanes were judged by two different sets of role files gets a stamp that fits neither.
        index.executemany(
            "INSERT INTO judged_by VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET stamp = '' WHERE stamp != excluded.stamp",
            [(host, workspace, self._stamp(HOSTS[host], workspace)) for workspace in {row[2] for row in proofs}],
        )

    def _columns(self, lane: Lane) -> tuple[object, ...]:
        words = (lane.id, lane.host, lane.role, lane.body, lane.title, lane.status, lane.verdict, lane.model)
        return (
            lane.started.timestamp() if lane.started else 0.0,
            lane.host,
            lane.id,
            self._real_path(lane.workspace.replace("\0", "")) if lane.workspace else "",
            lane.role,
            lane.body and lane.body.value,
            lane.status.value,
            lane.updated.timestamp() if lane.updated and lane.ending is Ending.OPEN else None,
            lane.seconds,
            lane.tokens,
            " ".join(filter(None, (*words, lane.effort, lane.reason, lane.workspace))).casefold(),
            time.time() if lane.went_wrong else None,
        )


def _as_json(ids: Collection[str]) -> str:
    return msgspec.json.encode(list(ids)).decode()
