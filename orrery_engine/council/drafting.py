"""Has a host turn a council's report, or a sentence, into a specification that passes the check."""

import re
from pathlib import Path

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.council import errands, report
from orrery_engine.council.asking import admit, ask, host_for, sols_pin
from orrery_engine.council.errands import Errand, Kind, Member, new_errand
from orrery_engine.jobs import control, records
from orrery_engine.jobs.records import Job
from orrery_engine.runs.packets import template
from orrery_engine.runs.progress import limit
from orrery_engine.runs.spec import SpecError, parse_spec
from orrery_engine.setup.profile import Asker

TRIES = 3
_HEAD = re.compile(r"^(?:(`{3,})\w*\n)?(?=---[ \t]*\n(?:lane|reason)\b)", re.MULTILINE | re.IGNORECASE)


def draft(
    context: Context, asker: Asker, workspace: Path, material: str, client: str | None, model: str | None
) -> Errand:
    """`material` is text, or a council's id."""
    about = material
    if (council := errands.find(context, material.strip())) and council.kind is Kind.COUNCIL:
        about, material = council.title, report.as_markdown(council)
    host = host_for(context, workspace, client, model)
    pin = sols_pin(context, workspace, host)
    member = Member(client=host, model=model or pin.model, effort=None if model else pin.effort)
    admit(context, asker, workspace, [member], material, writes=False)
    errand = new_errand(context, Kind.SPECIFICATION, workspace, about.lstrip("# "), [member])
    prompt = template("draft").substitute(folder=errand.workspace, material=material)
    errands.start(context, errand, write, limit(context, "ORRERY_LAUNCH_SECONDS"), prompt)
    return errand


def write(context: Context, job: Job) -> None:
    errand, prompt, session = errands.load(context, job.owner), control.prompt_of(context, job), None
    for _ in range(TRIES):
        answer = ask(context, job, errand, 0, 1, prompt, session)
        if answer.fault:
            errands.add_answer(context, errand.id, answer)
            raise OrreryError(answer.fault, "")
        text = _without_chatter(answer.text)
        try:
            parse_spec(text)
        except SpecError as error:
            records.log(context, errand.id, error.cause)
            session, prompt = answer.session, f"{error.cause} Answer with the whole specification again."
        else:
            errands.add_answer(context, errand.id, structs.replace(answer, text=text))
            return
    raise OrreryError(f"{TRIES} drafts failed the check.", "Say more about what is wanted, or write it yourself.")


def text_of(context: Context, draft_or_text: str) -> str:
    """A specification, given as its text or as the id of its draft."""
    errand = errands.find(context, draft_or_text.strip()) if "\n" not in draft_or_text.strip() else None
    answer = report.last_answer(errand) if errand and errand.kind is Kind.SPECIFICATION else None
    return answer.text if answer and answer.counts else draft_or_text


def _without_chatter(text: str) -> str:
    """Models put a word before it, and a fence around it."""
    if (head := _HEAD.search(text)) is None:
        return text
    body = text[head.end() :]
    return ((head[1] and body.rpartition(f"\n{head[1]}")[0]) or body).rstrip() + "\n"
