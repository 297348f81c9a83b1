"""Jobs in the ledger, and the log of progress that each owner has."""

import secrets
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.core.text import printable

LONGEST_LOG_LINE = 400


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed-out"
    INTERRUPTED = "interrupted"


class Job(Struct, frozen=True, kw_only=True, rename="camel"):
    id: str
    owner: str
    workspace: str
    title: str
    work: str  # "module:function", which is called with the context and this job.
    arguments: dict[str, str] = {}
    seconds_allowed: int
    exclusive: bool = True  # While it runs, its owner can start no other.
    state: JobState = JobState.RUNNING
    detail: str | None = None
    started: datetime
    ended: datetime | None = None


def new_id(initial: str) -> str:
    """It fits a Codex task name, and no option parser takes it for a number."""
    return initial + secrets.token_hex(4)


def load(context: Context, job_id: str) -> Job:
    if rows := read_ledger(context, "SELECT job FROM jobs WHERE id = ?", job_id):
        return restored(rows[0][0], Job)
    raise OrreryError(f"No job has the id {job_id}.", "`orrery jobs` lists them.")


def end(context: Context, job: Job, state: JobState, detail: str | None = None) -> None:
    """The first ending counts."""
    ended = structs.replace(job, state=state, detail=detail and printable(detail), ended=context.now())
    with open_ledger(context) as ledger:
        update = "UPDATE jobs SET state = ?, job = ? WHERE id = ? AND state = 'running'"
        changed = ledger.execute(update, (state.value, stored(ended), job.id)).rowcount
    if changed and state is not JobState.DONE:
        log(context, job.owner, f"{job.title}: {state}. {detail or ''}")


def log(context: Context, owner: str, text: str) -> None:
    line = f"{context.now().astimezone():%H:%M:%S} {printable(text.strip())[:LONGEST_LOG_LINE]}\n"
    with _log_path(context.private_folder("logs"), owner).open("a", encoding="utf-8") as file:
        file.write(line)


def log_lines(context: Context, owner: str) -> list[str]:
    path = _log_path(context.state / "logs", owner)
    return path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1] if path.exists() else []


def _log_path(folder: Path, owner: str) -> Path:
    return folder / f"{owner}.log"
