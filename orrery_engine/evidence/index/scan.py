"""Reads the logs that have changed, on every core when there is much to read."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

from orrery_engine.core.observation import Delegation, Observation
from orrery_engine.evidence.reading import read_facts
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.jsonl import Bookmark, can_resume

LEAST_BATCH_BYTES = 24 * 1024 * 1024
MOST_BATCH_BYTES = 256 * 1024 * 1024
MOST_BATCH_LOGS = 500
WORTH_RESUMING_BYTES = 1024 * 1024  # Below this, reading again takes about a millisecond.
MOST_PROCESSES = 8


class Job(Struct, array_like=True, gc=False):
    host: str
    path: str
    stamp: str
    unread: int
    state: bytes | None  # Where the last reading stopped, if the log has grown since.
    launched: bool  # Orrery started this session, so it is a worker and not a chat.


class Reading(Struct, array_like=True, gc=False):
    host: str
    path: str
    stamp: str | None  # None once the log is gone.
    read_at: int
    problem: str | None = None
    state: bytes | None = None
    facts: list[tuple[str, str | None, bool, bytes]] = []  # Id, parent, whether an observation, the record.
    launched: bool = False


class _State(Struct, array_like=True):
    bookmark: Bookmark
    reader: Raw


_encode = msgspec.msgpack.Encoder().encode


def read_all(jobs: list[Job]) -> Iterator[list[Reading]]:
    """Batches of readings. This may fork, so call it from a process whose other threads hold no lock."""
    batches = list(_batches(jobs))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(batches), MOST_PROCESSES)
    if processes < 2:
        yield from ([_read(job) for job in batch] for batch in batches)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    for job in {job.host: job for job in jobs}.values():
        HOSTS[job.host].reader(job.path)  # Imported once, before the fork.
    pool = ProcessPoolExecutor(processes, get_context("fork"), initializer=_serve_parent, initargs=(os.getpid(),))
    try:
        for packed in pool.map(_read_packed, map(_encode, batches)):
            yield msgspec.msgpack.decode(packed, type=list[Reading])
    finally:
        pool.shutdown(cancel_futures=True)  # Without waiting, it would race the interpreter's exit.


def _batches(jobs: list[Job]) -> Iterator[list[Job]]:
    """They shrink towards the end, so that no core is left with a long one while the others idle."""
    batch: list[Job] = []
    size, left = 0, sum(job.unread for job in jobs)
    for job in jobs:
        batch.append(job)
        size += job.unread
        if size >= min(max(left // 4, LEAST_BATCH_BYTES), MOST_BATCH_BYTES) or len(batch) >= MOST_BATCH_LOGS:
            left -= size
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _serve_parent(parent: int) -> None:
    def leave_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_when_orphaned, daemon=True).start()


def _read_packed(batch: bytes) -> bytes:
    return _encode([_read(job) for job in msgspec.msgpack.decode(batch, type=list[Job])])


def _read(job: Job) -> Reading:
    reader_type = HOSTS[job.host].reader(job.path)
    reader, bookmark = reader_type(), Bookmark()
    try:
        state = job.state and msgspec.msgpack.decode(job.state, type=_State)
        if state and can_resume(job.path, state.bookmark):
            reader, bookmark = msgspec.msgpack.decode(state.reader, type=reader_type), state.bookmark
    except (OSError, ValueError):
        pass  # Reading from the start gives the same answer, or the error to report.
    read_at = time.time_ns()
    facts = read_facts(job.path, reader, bookmark, workers_only=not job.launched)
    if facts is None:
        return Reading(job.host, job.path, None, read_at)
    if reader.is_only_a_chat() and not job.launched:
        return Reading(job.host, job.path, job.stamp, read_at, bookmark.problem)
    kept: list[Observation | Delegation] = [worker for worker in facts.observations if worker.native or job.launched]
    kept += facts.delegations
    problem = bookmark.problem or next(filter(None, (agent.damage for agent in facts.observations)), None)
    return Reading(
        job.host,
        job.path,
        job.stamp,
        read_at,
        problem,
        _encode((bookmark, reader)) if bookmark.offset >= WORTH_RESUMING_BYTES else None,
        [(fact.id, fact.parent, isinstance(fact, Observation), _encode(fact)) for fact in kept],
        job.launched,
    )
