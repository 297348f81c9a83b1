"""Looks agents up in a host's logs, afresh."""

import os
from contextlib import suppress
from datetime import datetime

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.evidence.dossier import Dossier
from orrery_engine.evidence.reading import read_facts
from orrery_engine.evidence.rule import Family
from orrery_engine.evidence.survey import Survey
from orrery_engine.hosts.base import Host
from orrery_engine.hosts.jsonl import Bookmark

FILE_TIME_SLACK_SECONDS = 2


class Inquiry:
    """Reads as few of one host's logs as the question needs."""

    def __init__(self, context: Context, host: Host) -> None:
        self.host = host
        self.logs = Survey.of_roots(host, host.log_roots(context)).logs
        self._dossier = Dossier()
        self._read: set[str] = set()
        self._found: dict[str, str] = {}  # The logs of workers that no path names.

    def read(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self._read:
                self._read.add(path)
                self._dossier.take(read_facts(path, self.host.reader(path)(), Bookmark()))

    def ids_like(self, fragment: str) -> list[str]:
        return [
            known for known in self._dossier.observed_ids() if known.startswith(fragment) or known.endswith(fragment)
        ]

    def family(self, agent_id: str) -> Family | None:
        self.read([self._found[agent_id]] if agent_id in self._found else [])
        looked_up: set[str] = set()
        while wanted := {agent_id, *self._dossier.descendant_ids(agent_id)} - looked_up:
            looked_up |= wanted
            for member in wanted:
                self.read(self.host.logs_about(member, self.logs))
                if family := self._dossier.family(member):
                    self.read(self.host.logs_of_children(family.worker, self.logs))
        return self._dossier.family(agent_id)

    def workers_since(self, moment: datetime) -> list[Observation]:
        """The native workers that started at or after a moment, oldest first."""
        recent = Dossier()
        for path in filter(self.host.may_hold_workers, self.logs):
            with suppress(OSError):
                if os.stat(path).st_mtime >= moment.timestamp() - FILE_TIME_SLACK_SECONDS:
                    recent.take(read_facts(path, self.host.reader(path)(), Bookmark(), workers_only=True))
        agents = (family.worker for family in map(recent.family, recent.observed_ids()) if family)
        since = moment.replace(microsecond=moment.microsecond // 1000 * 1000)  # Logs count in milliseconds.
        workers = [agent for agent in agents if agent.native and agent.started and agent.started >= since]
        self._found |= {worker.id: worker.log for worker in workers}
        return sorted(workers, key=lambda worker: worker.started or moment)
