"""Reads the small file that Claude Code keeps beside each worker's transcript."""

import os
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from orrery_engine.core.observation import Delegation, Ending
from orrery_engine.hosts.claude_code import agent_of, session_of
from orrery_engine.hosts.reader import Facts, LogReader


class Meta(Struct, rename="camel", gc=False):
    agent_type: str | None = None
    description: str | None = None
    parent_agent_id: str | None = None
    tool_use_id: str | None = None
    model: str | None = None
    model_not_named: bool = False
    effort: str | int | None = None
    is_fork: bool = False
    finished: bool = False


class MetaReader(LogReader[Meta]):
    decoder = Decoder(Meta)

    meta: Meta | None = None

    def take(self, rows: list[Meta]) -> None:
        self.meta = rows[-1]

    def matters(self, row: dict[str, Any]) -> bool:
        return True

    def damaged(self, what: str) -> None:
        self.meta = None

    def facts(self, path: str, torn: bool) -> Facts:
        if (meta := self.meta) is None:
            return Facts()
        set_by_parent = {"model": meta.model and not meta.model_not_named, "effort": meta.effort is not None}
        delegation = Delegation(
            id=agent_of(path),
            parent=meta.parent_agent_id or os.path.basename(session_of(path)),
            role=meta.agent_type,
            title=meta.description,
            overridden=tuple(name for name, was_set in set_by_parent.items() if was_set),
            forked=meta.is_fork,
            # "finished" only means stopped. The transcript says whether it went well.
            # A worker that a skill started has no call of its own, and is never marked.
            ending=Ending.FINISHED if meta.finished else Ending.OPEN if meta.tool_use_id else None,
        )
        return Facts(delegations=[delegation])
