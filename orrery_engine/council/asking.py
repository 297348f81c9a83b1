"""Chooses a member, asks it one thing, and proves who answered."""

import re
from pathlib import Path

from orrery_engine.accounts.choosing import within
from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.core.pins import Pin
from orrery_engine.core.text import is_utf8
from orrery_engine.council.errands import Answer, Errand, Member
from orrery_engine.evidence.examiner import Examiner
from orrery_engine.evidence.inquiry import Inquiry
from orrery_engine.evidence.proof import Proof, Status
from orrery_engine.evidence.wording import routing
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.adapters import ADAPTERS, adapter_for
from orrery_engine.hosts.launcher import Launch, Rights
from orrery_engine.hosts.launchers import LAUNCHERS
from orrery_engine.jobs.launching import program_of, run_host
from orrery_engine.jobs.records import Job
from orrery_engine.runs.packets import role_text
from orrery_engine.setup import approvals, store
from orrery_engine.setup.approvals import to_launch
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.surface import require_approved
from orrery_engine.setup.validation import effort_fault, model_fault

LARGEST_PROMPT = 400_000


def hosts_at_hand(context: Context, workspace: Path) -> list[str]:
    """Those on PATH; first, any with pins for this workspace."""
    pinned = [client for client, _ in store.profile_keys(context, store.Wanted(workspace)) if client in LAUNCHERS]
    return [name for name in dict.fromkeys([*pinned, *LAUNCHERS]) if context.find_program(HOSTS[name].program)]


def host_for(context: Context, workspace: Path, client: str | None, model: str | None = None) -> str:
    if client is not None:
        return adapter_for(client).name
    if not (present := hosts_at_hand(context, workspace)):
        programs = ", ".join(HOSTS[name].program for name in LAUNCHERS)
        raise OrreryError("No host is on PATH.", f"Install one of {programs}.")
    if meant := next((name for name in present if model in HOSTS[name].aliases), None):
        return meant
    vendor = re.split(r"[^a-z]", model or "")[0]
    own = (
        name for name in present if vendor and (ADAPTERS[name].suggestions["routine"].model or "").startswith(vendor)
    )
    return next(own, present[0])


def sols_pin(context: Context, workspace: Path, client: str) -> Pin:
    """The one saved for that host, else the one suggested."""
    for profile in store.profiles(context, store.Wanted(workspace)):
        if (profile.roles.advisor.client or profile.client) == client:
            return Pin(None, profile.roles.advisor.model, profile.roles.advisor.effort)
    return ADAPTERS[client].suggestions["advisor"]


def admit(context: Context, asker: Asker, workspace: Path, members: list[Member], prompt: str, *, writes: bool) -> None:
    """Everything that can be refused before tokens are spent."""
    context.refuse_launched_worker()
    require_approved(context)
    approvals.require_workplace(context, workspace)
    if not prompt.strip() or len(prompt) > LARGEST_PROMPT or not is_utf8(prompt):
        raise BadArgumentError(
            "The prompt is empty, too long, or not UTF-8.", f"Give 1 to {LARGEST_PROMPT:,} characters."
        )
    for member in members:
        program_of(within(context, member.client, member.account, member.sandbox), member.client)
        adapter = ADAPTERS[member.client]
        fault = model_fault(adapter, member.model) if member.model is not None else None
        if fault := fault or (member.effort and effort_fault(context, adapter, member.model or "", member.effort)):
            raise BadArgumentError(f"{member.client}: {fault}", "")
    if asker is Asker.MODEL:
        rights = Rights.WRITING if writes else Rights.READ_ONLY
        approvals.require(
            context, str(workspace), [to_launch(rights, member.account, member.sandbox) for member in members]
        )


def ask(
    context: Context, job: Job, errand: Errand, seat: int, number: int, prompt: str, resume: str | None = None
) -> Answer:
    member, rights = errand.members[seat], Rights.READ_ONLY
    if errand.writes:
        lacks_shell = approvals.missing(
            context, errand.workspace, [to_launch(Rights.SHELL, member.account, member.sandbox)]
        )
        rights = Rights.WRITING if lacks_shell else Rights.SHELL
    launch = Launch(
        model=member.model,
        effort=member.effort,
        rights=rights,
        folder=errand.workspace,
        instructions=role_text("delegate"),
        resume=resume,
    )
    chosen = within(context, member.client, member.account, member.sandbox)
    role = "council" if errand.topics else "delegate"
    try:
        session, failure = run_host(
            context, job, member.client, launch, prompt, role=role, title=errand.title, under=chosen
        )
    except OrreryError as error:
        return Answer(member=seat, round=number, status=Status.INCOMPLETE, fault=error.cause)
    family = Inquiry(context, HOSTS[member.client]).family(session.id)
    if family is None:
        fault = failure or "it left no log"
        return Answer(member=seat, round=number, session=resume, status=Status.UNOBSERVABLE, fault=fault)
    if failure and (family.worker.updated or job.started) < job.started:  # The log holds only earlier turns.
        return Answer(member=seat, round=number, session=resume, status=Status.INCOMPLETE, fault=failure)
    return _answer(seat, number, Examiner(context).examine(family), failure)


def _answer(seat: int, number: int, proof: Proof, failure: str | None) -> Answer:
    seen = proof.observed
    faults = [reason.message for reason in proof.reasons if reason.status is not Status.UNPINNED]
    return Answer(
        member=seat,
        round=number,
        session=proof.id,
        status=proof.status,
        evidence=proof.evidence,
        ran=", then ".join(dict.fromkeys(routing(t.served or t.model, t.effort) for t in seen.turns)) if seen else None,
        text=(not failure and seen and seen.report) or "",
        fault=next(iter(faults), failure),
        tokens=seen.tokens.total if seen else 0,
    )
