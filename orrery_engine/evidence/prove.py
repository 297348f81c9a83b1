"""Proves one worker. It reads the logs afresh and never asks the index, so that no cache can pass a gate."""

import re

from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.dossier import Dossier
from orrery_engine.evidence.examiner import NO_FLAGS, Examiner
from orrery_engine.evidence.proof import Proof, Reason, Status
from orrery_engine.evidence.reading import read_facts
from orrery_engine.evidence.rule import Family
from orrery_engine.evidence.survey import Survey
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.base import Host
from orrery_engine.hosts.jsonl import Bookmark

_ID = re.compile(r"[\w.@:-]{6,200}")


class _Inquiry:
    """Reads as few of one host's logs as the question needs."""

    def __init__(self, context: Context, host: Host) -> None:
        self.host = host
        self.logs = Survey.of_roots(host, host.log_roots(context)).logs
        self._dossier = Dossier()
        self._read: set[str] = set()

    def read(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self._read:
                self._read.add(path)
                if facts := read_facts(path, self.host.reader(path)(), Bookmark()):
                    for observation in facts.observations:
                        self._dossier.add(observation)
                    for delegation in facts.delegations:
                        self._dossier.add(delegation)

    def ids_like(self, fragment: str) -> list[str]:
        return [
            known for known in self._dossier.observed_ids() if known.startswith(fragment) or known.endswith(fragment)
        ]

    def family(self, agent_id: str) -> Family | None:
        looked_up: set[str] = set()
        while wanted := {agent_id, *self._dossier.descendant_ids(agent_id)} - looked_up:
            looked_up |= wanted
            for member in wanted:
                self.read(self.host.logs_about(member, self.logs))
                if family := self._dossier.family(member):
                    self.read(self.host.logs_of_children(family.worker, self.logs))
        return self._dossier.family(agent_id)


def prove(context: Context, worker_id: str, flags: Pin = NO_FLAGS, *, review: bool = False) -> Proof:
    """`worker_id` is a whole id, or at least six characters from its start or its end."""
    if not _ID.fullmatch(worker_id):
        raise BadArgumentError(
            f"{worker_id!r} is not a worker's id.", "Give six or more characters of one from `orrery lanes`."
        )
    inquiries = [_Inquiry(context, host) for host in HOSTS.values()]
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
        searched = ", ".join(context.abbreviate(host.home(context)) for host in HOSTS.values())
        cause = f"It is in none of {searched}. Hosts can also be told to keep no log."
        reason = Reason(Status.UNOBSERVABLE, "log", "no log has this id", cause, "See `orrery lanes --all` for ids.")
    return Proof(id=worker_id, status=Status.UNOBSERVABLE, review=review, reasons=(reason,), pin=flags)
