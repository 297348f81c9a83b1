"""An errand is a delegation, a council or a draft: who was asked, and what each answered."""

from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.database import transaction
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.core.pins import Evidence
from orrery_engine.core.text import as_utf8, printable
from orrery_engine.evidence.proof import Status
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job, JobState
from orrery_engine.runs.records import Record


class Kind(StrEnum):
    """An id begins with the first letter of its kind."""

    DELEGATION = "delegation"
    COUNCIL = "council"
    SPECIFICATION = "specification"


class Member(Record, frozen=True, kw_only=True):
    client: str
    model: str | None  # None leaves it to the host.
    effort: str | None = None
    account: str | None = None
    sandbox: str | None = None


class Answer(Record, frozen=True, kw_only=True):
    member: int
    round: int
    session: str | None = None
    status: Status
    evidence: Evidence | None = None
    ran: str | None = None  # The model and effort that the log shows.
    text: str = ""
    fault: str | None = None
    tokens: int = 0

    @property
    def counts(self) -> bool:
        return self.fault is None


class Errand(Record, frozen=True, kw_only=True):
    id: str
    kind: Kind
    workspace: str
    title: str
    name: str | None = None
    members: list[Member]
    writes: bool = False
    topics: list[str] = []
    rounds: int = 1  # Of a delegation: how often it has been asked.
    answers: list[Answer] = []
    created: datetime


class Progress(NamedTuple):
    errand: Errand
    state: JobState
    reason: str | None  # If it did not go well.


def is_errand_id(name: str) -> bool:
    return name[:1] in {kind[0] for kind in Kind}


def find(context: Context, name: str, workspace: str | None = None) -> Errand | None:
    """By id, or by the name that it has in a workspace."""
    query = "SELECT errand FROM errands WHERE id = ?1 OR (workspace, name) = (?2, ?1)"
    rows = read_ledger(context, query, as_utf8(name), workspace)
    return restored(rows[0][0], Errand) if rows else None


def load(context: Context, name: str, workspace: str | None = None) -> Errand:
    if errand := find(context, name, workspace):
        return errand
    raise OrreryError(f"No delegation or council is known as {name}.", "`orrery delegate --list` shows them.")


def add(context: Context, errand: Errand) -> None:
    with open_ledger(context) as ledger:
        row = (errand.id, errand.workspace, errand.name, stored(errand))
        if not ledger.execute("INSERT OR IGNORE INTO errands VALUES (?, ?, ?, ?)", row).rowcount:
            raise OrreryError(
                f"A delegation here is named {errand.name} already.", "Resume it, or choose another name."
            )


def update(context: Context, errand_id: str, change: Callable[[Errand], Errand]) -> Errand:
    with open_ledger(context) as ledger, transaction(ledger):
        [(text,)] = ledger.execute("SELECT errand FROM errands WHERE id = ?", (errand_id,)).fetchall()
        errand = change(restored(text, Errand))
        ledger.execute("UPDATE errands SET errand = ? WHERE id = ?", (stored(errand), errand_id))
    return errand


def add_answer(context: Context, errand_id: str, answer: Answer) -> Errand:
    return update(context, errand_id, lambda errand: structs.replace(errand, answers=[*errand.answers, answer]))


def start(
    context: Context,
    errand: Errand,
    work: Callable[[Context, Job], None],
    seconds: int,
    prompt: str | None = None,
    **arguments: str,
) -> Job:
    seat = arguments.get("member")
    job = control.new_job(
        context,
        work,
        owner=errand.id,
        workspace=errand.workspace,
        title=f"{errand.kind.title()}: {errand.title}"
        if seat is None
        else f"{errand.members[int(seat)].client}'s turn",
        seconds=seconds,
        arguments=arguments,
        exclusive=errand.kind is not Kind.COUNCIL,
    )
    return control.start(context, job, prompt)


def main_job(context: Context, errand_id: str) -> Job | None:
    return _main_jobs(context, [errand_id]).get(errand_id)


def progress_of(context: Context, errand_id: str) -> Progress:
    return _progress(context, [load(context, errand_id).id])[0]


def latest(context: Context, workspace: str | None, limit: int) -> list[Progress]:
    query = "SELECT id FROM errands WHERE workspace = coalesce(?, workspace) ORDER BY rowid DESC LIMIT ?"
    return _progress(context, [errand_id for (errand_id,) in read_ledger(context, query, workspace, limit)])


def _main_jobs(context: Context, ids: list[str]) -> dict[str, Job]:
    return {job.owner: job for job in control.jobs_of(context, *ids) if "member" not in job.arguments}


def _progress(context: Context, ids: list[str]) -> list[Progress]:
    jobs, found = _main_jobs(context, ids), []  # First: a job ends after it has stored its answer.
    query = "SELECT errand FROM errands WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid DESC"
    for (text,) in read_ledger(context, query, stored(ids)):
        errand = restored(text, Errand)
        job, is_unanswered = jobs.get(errand.id), all(each.round < errand.rounds for each in errand.answers)
        if job is None or (job.state is JobState.DONE and is_unanswered):
            found.append(Progress(errand, JobState.INTERRUPTED, "It never started."))
        else:
            found.append(Progress(errand, job.state, job.detail))
    return found


def stop(context: Context, errand_id: str) -> None:
    context.refuse_launched_worker()
    control.cancel_all(context, load(context, errand_id).id)


def new_errand(context: Context, kind: Kind, workspace: Path, about: str, members: list[Member], **more: Any) -> Errand:
    title = printable(about.strip().partition("\n")[0][:120])
    errand = Errand(
        id=records.new_id(kind[0]),
        kind=kind,
        workspace=str(workspace),
        title=title,
        members=members,
        created=context.now(),
        **more,
    )
    add(context, errand)
    return errand
