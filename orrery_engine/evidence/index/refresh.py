"""Brings the index up to date. Several processes may do so at once: for each log, the latest reading wins."""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from orrery_engine.core.context import ISOLATED, Context
from orrery_engine.core.database import transaction
from orrery_engine.evidence.examiner import Examiner
from orrery_engine.evidence.launches import launched_logs
from orrery_engine.evidence.survey import Survey
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.base import Host

if TYPE_CHECKING:
    from orrery_engine.evidence.index.judging import Judge
    from orrery_engine.evidence.index.scan import Reading

Progress = Callable[[int, int], None]  # Logs read, and logs to read.
LANES_PER_TRANSACTION = 2000
_UNREADABLE_FOLDER = "folder"


class Refresh:
    """One pass: note what to look at, then `apply`."""

    def __init__(self, context: Context, index: sqlite3.Connection) -> None:
        self._context = context
        self._index = index
        self._examiner = Examiner(context)
        self._launched = launched_logs(context)
        self._changed: list[tuple[int, str, str, str, int]] = []  # Modified, path, host, stamp, bytes already read.
        self._gone: list[tuple[str, str]] = []
        self._unreadable: list[tuple[str, str, str]] = []
        self.links: dict[str, str] = {}

    def note_everything(self) -> None:
        for host in HOSTS.values():
            self.note_folders(host, [(str(root), 0) for root in host.log_roots(self._context)])
        # A deleted sandbox takes its log roots with it, so no survey would miss these.
        below = "SELECT host, path FROM logs WHERE path > ?1 || '/' AND path < ?1 || '0'"
        left = tuple(f"{folder}/" for folder in self._context.isolated_folders())
        isolated = self._index.execute(below, (str(self._context.state / ISOLATED),))
        self._gone += [(host, path) for host, path in isolated if not path.startswith(left)]

    def note_folders(self, host: Host, folders: list[tuple[str, int]]) -> None:
        # Asked before the folders are listed, so that a log that another process adds meanwhile is not dropped.
        known: dict[str, str] = {}
        for folder, _ in folders:
            below = "SELECT path, stamp FROM logs WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')"
            known.update(self._index.execute(below, (folder,)))
        survey = Survey.of(host, folders)
        self.links |= survey.links
        self._compare(host, survey.logs, known)
        self._unreadable += [(host.name, path, problem) for path, problem in survey.problems.items()]

    def note_logs(self, host: Host, paths: list[str]) -> None:
        known: dict[str, str] = {}
        for path in paths:
            known.update(self._index.execute("SELECT path, stamp FROM logs WHERE path = ?", (path,)))
        self._compare(host, paths, known)

    def note_launches(self, known: dict[str, str]) -> dict[str, str]:
        """Those of which Orrery has noted more since `known`, which this gives anew."""
        for host in HOSTS.values() if self._launched != known else ():
            roots = tuple(f"{root}/" for root in host.log_roots(self._context))
            news = (path for path, stamp in self._launched.items() if known.get(path) != stamp)
            self.note_logs(host, [path for path in news if path.startswith(roots)])
        return self._launched

    def apply(self, progress: Progress | None = None) -> None:
        if not (self._changed or self._gone or self._unreadable):
            return
        from orrery_engine.evidence.index.scan import Job, Reading, read_all

        now = time.time_ns()
        self._store([Reading(host, path, None, now) for host, path in self._gone])
        jobs = [
            Job(host, path, stamp, _size_in(stamp) - read, self._state(path) if read else None, path in self._launched)
            for _, path, host, stamp, read in sorted(self._changed, reverse=True)  # What people want first is new.
        ]
        done = 0
        if progress:
            progress(done, len(jobs))
        for readings in read_all(jobs):
            self._store(readings)
            done += len(readings)
            if progress:
                progress(done, len(jobs))
        self._store([Reading(host, path, _UNREADABLE_FOLDER, now + 1, what) for host, path, what in self._unreadable])

    def follow_role_files(self) -> bool:
        """Judge again where role files or accepted names have changed. True if any had."""
        stale = [
            (host, workspace)
            for host, workspace, stamp in self._index.execute("SELECT * FROM judged_by").fetchall()
            if stamp != self._examiner.stamp(HOSTS[host], workspace)
        ]
        for host, workspace in stale:
            rows = self._index.execute("SELECT id FROM proofs WHERE (host, roles_from) = (?, ?)", (host, workspace))
            ids = [agent for (agent,) in rows]
            judge = self._judge()
            for start in range(0, len(ids), LANES_PER_TRANSACTION):
                with transaction(self._index):
                    judge.rejudge(host, ids[start : start + LANES_PER_TRANSACTION])
            stamp = self._examiner.stamp(HOSTS[host], workspace)
            self._index.execute("INSERT OR REPLACE INTO judged_by VALUES (?, ?, ?)", (host, workspace, stamp))
        return bool(stale)

    def _compare(self, host: Host, paths: Iterable[str], known: dict[str, str]) -> None:
        for path in paths:
            if not host.may_hold_workers(path) and path not in self._launched:
                continue
            try:
                status = os.stat(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._unreadable.append((host.name, path, error.strerror or str(error)))
                continue
            # The change time also moves when permissions do, or when an edit keeps the size and the date.
            stamp = f"{status.st_size} {status.st_ino} {status.st_ctime_ns}"
            stamp += f" launched {self._launched[path]}" if path in self._launched else ""
            before = known.pop(path, _UNREADABLE_FOLDER)
            if stamp != before:
                grew = before.split()[1:2] == [str(status.st_ino)] and _size_in(before) < status.st_size
                self._changed.append((status.st_mtime_ns, path, host.name, stamp, _size_in(before) if grew else 0))
        self._gone += [(host.name, path) for path in known]

    def _state(self, path: str) -> bytes | None:
        row = self._index.execute("SELECT state FROM readers WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def _judge(self) -> "Judge":
        from orrery_engine.evidence.index.judging import Judge

        return Judge(self._index, self._examiner)

    def _store(self, readings: "list[Reading]") -> None:
        if not readings:
            return
        index = self._index
        touched: defaultdict[str, set[str]] = defaultdict(set)
        with transaction(index):
            for reading in readings:
                touched[reading.host].update(_replace_log(index, reading))
            judge = self._judge()
            for host, ids in touched.items():
                judge.rejudge(host, ids)


def _replace_log(index: sqlite3.Connection, reading: "Reading") -> list[str]:
    """Store a reading in place of the log's last one. Gives the agents that it says something new about."""
    path = reading.path
    before: list[tuple[str, str | None, bool, bytes]] = []
    if stored := index.execute("SELECT read_at FROM logs WHERE path = ?", (path,)).fetchone():
        if stored[0] > reading.read_at and stored[0] < time.time_ns():  # A time to come means a clock set back.
            return []
        before = index.execute(
            "DELETE FROM facts WHERE path = ? RETURNING id, parent, observed, fact", (path,)
        ).fetchall()
        index.execute("DELETE FROM readers WHERE path = ?", (path,))
        index.execute("DELETE FROM logs WHERE path = ?", (path,))
    if reading.stamp is not None:
        row = (path, reading.host, reading.stamp, reading.read_at, reading.problem)
        index.execute("INSERT INTO logs VALUES (?, ?, ?, ?, ?)", row)
    if reading.state is not None:
        index.execute("INSERT INTO readers VALUES (?, ?)", (path, reading.state))
    for fact in reading.facts:
        index.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)", (path, reading.host, *fact))
    # What Orrery noted of a session that it launched may have changed, though the log has not.
    changed = set(before).symmetric_difference(reading.facts) if before and not reading.launched else reading.facts
    # A fact that went takes the link to its parent with it, so the parent is named here.
    return [fact[0] for fact in changed] + [fact[1] for fact in before if fact[1] and not reading.facts]


def _size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0])
