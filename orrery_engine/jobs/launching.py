"""Runs a host headless inside a job, and notes its session so that it can be proven."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from orrery_engine.core.context import WORKER_VARIABLE, Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.launches import Launched, launch_of, note_launch
from orrery_engine.evidence.survey import Survey
from orrery_engine.evidence.wording import who
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.launcher import Launch
from orrery_engine.hosts.launchers import LAUNCHERS
from orrery_engine.jobs import records
from orrery_engine.jobs.control import lock_path, scratch_folder
from orrery_engine.jobs.records import Job

LONGEST_LINE = 16 * 1024 * 1024


def program_of(context: Context, client: str) -> str:
    if client not in LAUNCHERS:
        raise OrreryError(f"Orrery cannot launch {client}.", f"Pin this role on one of {', '.join(LAUNCHERS)}.")
    return HOSTS[client].require_program(context)


def run_host(
    context: Context, job: Job, client: str, launch: Launch, prompt: str, *, role: str, title: str, under: Context
) -> tuple[Launched, str | None]:
    """Gives the session and, if the host failed, why. `under` has the account and the sandbox to use."""
    from orrery_engine.jobs.processes import child, output_of

    launcher, program = LAUNCHERS[client], program_of(under, client)
    fresh = Launched(
        host=client, id="", owner=job.owner, role=role, title=title, model=launch.model, effort=launch.effort
    )
    earlier = launch_of(context, client, launch.resume) if launch.resume else None
    session = _Session(context, structs.replace(earlier, ended=False, claims_success=False) if earlier else fresh)
    error = last_words = None
    with tempfile.TemporaryDirectory(dir=scratch_folder(context, job)) as scratch, tempfile.TemporaryFile() as stdin:
        invocation = launcher.invocation(under, launch, Path(scratch))
        stdin.write((invocation.preamble + prompt).encode())
        stdin.seek(0)
        session.hear(invocation.session)
        env = invocation.env | {WORKER_VARIABLE: job.owner}
        command, roster = [program, *invocation.arguments], lock_path(context, job.id)
        with session, child(command, env, launch.folder, roster, stdin) as host:
            for line in _lines(output_of(host)):
                sign = launcher.read(line)
                session.hear(sign.session, sign.served)
                error = sign.error or error
                if sign.progress:
                    records.log(context, job.owner, f"{who(role)}: {sign.progress.replace(f'{launch.folder}/', '')}")
                if line.strip() and not line.startswith(b"{"):
                    last_words = line.decode(errors="replace").strip()
    session.hear(None, claims_success=host.returncode == 0)
    failure = (error or last_words or f"it exited with {host.returncode}")[:500] if host.returncode else None
    if not session.noted.id:
        raise OrreryError(
            f"{HOSTS[client].title} did not start: {failure or 'it named no session'}.", "Try it by hand."
        )
    return session.noted, failure


class _Session:
    """Keeps the ledger up to date as the host speaks, so that a crash loses no reroute."""

    def __init__(self, context: Context, noted: Launched) -> None:
        self._context, self.noted = context, noted
        self._searches_left = 20

    def __enter__(self) -> None:
        if self.noted.id:
            note_launch(self._context, self.noted)

    def __exit__(self, cancellation: object, *_: object) -> None:
        if cancellation:
            self.hear(None, claims_success=False)

    def hear(self, session: str | None, served: str | None = None, claims_success: bool | None = None) -> None:
        news = self.noted
        if session and session != news.id:
            news = structs.replace(news, id=session, log=None)
        if served and served != news.model and served not in news.served:
            news = structs.replace(news, served=(*news.served, served))
        if claims_success is not None:
            news, self._searches_left = structs.replace(news, ended=True, claims_success=claims_success), 1
        if news.id and news.log is None and self._searches_left:
            self._searches_left -= 1
            host = HOSTS[news.host]
            logs = host.logs_about(news.id, Survey.of_roots(host, host.log_roots(self._context)).logs)
            news = structs.replace(news, log=next(iter(logs), None))
        if news != self.noted and news.id:
            note_launch(self._context, news)
        self.noted = news


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest[: max(0, LONGEST_LINE - len(line))]
    yield bytes(line)
