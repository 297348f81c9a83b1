"""Child processes that can be ended with everything that they started."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

GRACE_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """So that a daemon that a child leaves behind is still this process's descendant."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def enlist(roster: Path, pid: int) -> None:
    """With its starting time, since an id may be used again."""
    with suppress(psutil.NoSuchProcess), roster.open("a") as file:
        file.write(f"{pid} {psutil.Process(pid).create_time()}\n")


def end_trees(enlisted: Iterable[tuple[int, float]]) -> None:
    doomed: set[psutil.Process] = set()
    for pid, started in enlisted:
        with suppress(psutil.Error):
            if abs((process := psutil.Process(pid)).create_time() - started) < 2:
                doomed |= {process, *process.children(recursive=True)}
    _end(doomed - {psutil.Process()})


@contextmanager
def child(
    command: list[str], env: Mapping[str, str], folder: str, roster: Path, stdin: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Only for a job's own process: on leaving, all of that process's descendants are ended."""
    pipes = {"stdin": stdin or subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=env, cwd=folder, **pipes) as process:  # type: ignore[call-overload]
        try:
            enlist(roster, process.pid)
            yield process
        finally:
            process.poll()
            for _ in range(5):  # One that is ended may have started another meanwhile.
                if not _end(psutil.Process().children(recursive=True)):
                    break


def output_of(process: subprocess.Popen[bytes], seconds: float = float("inf")) -> Iterator[bytes]:
    """Until it exits, though something that it started may hold the pipe open. Raises TimeoutError."""
    assert process.stdout is not None
    deadline, last_call = time.monotonic() + seconds, float("inf")
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while time.monotonic() < last_call:
            if process.poll() is not None:
                last_call = min(last_call, time.monotonic() + 0.5)
            elif time.monotonic() > deadline:
                raise TimeoutError
            if selector.select(0.1):
                if chunk := os.read(process.stdout.fileno(), 1 << 16):
                    yield chunk
                    continue
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                    return


def _end(processes: Iterable[psutil.Process]) -> bool:
    """False if none was alive."""
    alive = _living(processes)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in _living(alive):
            with suppress(psutil.Error):
                stop(process)
        deadline = time.monotonic() + GRACE_SECONDS
        while _living(alive) and time.monotonic() < deadline:
            time.sleep(0.01)
    return bool(alive)


def _living(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    living = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living
