"""Proves one worker. It reads the logs afresh and never asks the index, so that no cache can pass a gate."""

import re

from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.examiner import NO_FLAGS, Examiner
from orrery_engine.evidence.inquiry import Inquiry
from orrery_engine.evidence.proof import Proof, Reason, Status
from orrery_engine.hosts import HOSTS

_ID = re.compile(r"[\w.@:-]{6,200}")


def prove(context: Context, worker_id: str, flags: Pin = NO_FLAGS, *, review: bool = False) -> Proof:
    """`worker_id` is a whole id, or at least six characters from its start or its end."""
    if not _ID.fullmatch(worker_id):
        raise BadArgumentError(
            f"{worker_id!r} is not a worker's id.", "Give six or more characters of one from `orrery lanes`."
        )
    inquiries = [Inquiry(context, host) for host in HOSTS.values()]
    for inquiry in inquiries:
        inquiry.read(inquiry.host.logs_about(worker_id, inquiry.logs))
    if not any(worker_id in inquiry.ids_like(worker_id) for inquiry in inquiries):
        for inquiry in inquiries:
            inquiry.read(inquiry.host.search_logs(worker_id, inquiry.logs))
    candidates = [(inquiry, known) for inquiry in inquiries for known in inquiry.ids_like(worker_id)]
    candidates = [candidate for candidate in candidates if candidate[1] == worker_id] or candidates
    if len(candidates) == 1 and (family := candidates[0][0].family(candidates[0][1])):
        return Examiner(context).examine(family, flags, review=review)
    if candidates:
        shown = ", ".join(known for _, known in candidates[:3])
        reason = Reason(Status.UNOBSERVABLE, "log", f"{len(candidates)} agents fit: {shown}", cure="Give the whole id.")
    else:
        searched = ", ".join(context.abbreviate(host.origin(context)) for host in HOSTS.values())
        cause = f"It is in none of {searched}. Hosts can also be told to keep no log."
        reason = Reason(Status.UNOBSERVABLE, "log", "no log has this id", cause, "See `orrery lanes --all` for ids.")
    return Proof(id=worker_id, status=Status.UNOBSERVABLE, review=review, reasons=(reason,), pin=flags)
