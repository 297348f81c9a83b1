"""Gemini CLI."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.hosts.base import Host, Role
from orrery_engine.hosts.gemini.advice import ADVICE

if TYPE_CHECKING:
    from orrery_engine.hosts.gemini.log import ChatReader

_ID_IN_NAME = 8  # A chat's file name ends in this much of its id.
_ROLE_KEYS = {
    *("kind", "name", "description", "display_name", "tools", "mcp_servers"),
    *("model", "temperature", "max_turns", "timeout_mins"),
}


def parent_of(path: str) -> str | None:
    """A worker's log lies in a folder named after its parent."""
    folder = os.path.basename(os.path.dirname(path))
    return None if folder == "chats" else folder


def _name_ending(chat_id: str) -> str:
    return f"-{chat_id[:_ID_IN_NAME]}.jsonl"


def parent_logs(worker_log: str) -> list[str]:
    folder = os.path.dirname(os.path.dirname(worker_log))
    try:
        return _chats_in(folder, os.stat(folder).st_mtime_ns).get(_name_ending(parent_of(worker_log) or ""), [])
    except OSError:
        return []


@lru_cache(maxsize=64)
def _chats_in(folder: str, _modified: int) -> dict[str, list[str]]:
    """By the end of their names. Listing a project's chats once for each of its workers would take quadratic time."""
    chats: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        if name.startswith("session-"):
            chats.setdefault(name[-len("-.jsonl") - _ID_IN_NAME :], []).append(f"{folder}/{name}")
    return chats


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    home_variable = "GEMINI_CLI_HOME"
    log_folders = ("tmp",)
    advice = ADVICE
    aliases = frozenset({"pro", "flash", "flash-lite"})

    def home(self, context: Context) -> Path:
        return context.folder(self.home_variable, "") / ".gemini"

    def may_hold_logs(self, name: str, depth: int) -> bool:
        return name == "chats" if depth == 2 else depth <= 3

    def is_log(self, name: str, depth: int) -> bool:
        return depth >= 3 and name.endswith(".jsonl")

    def reader(self, path: str) -> "type[ChatReader]":
        from orrery_engine.hosts.gemini.log import ChatReader

        return ChatReader

    def logs_about(self, fragment: str, logs: Sequence[str]) -> list[str]:
        workers = [log for log in logs if fragment in os.path.basename(log) and parent_of(log)]
        chats = tuple(_name_ending(chat) for chat in (fragment, *filter(None, map(parent_of, workers))))
        return workers + [log for log in logs if log.endswith(chats) or parent_of(log) == fragment]

    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        return [workspace / ".gemini/agents", self.origin(context) / "agents"]

    def trust_files(self, context: Context) -> list[Path]:
        return [self.origin(context) / "acknowledgments/agents.json"]

    def loads_first(self, context: Context, role_file: Path, name: str) -> bool:
        if role_file.parent == self.origin(context) / "agents":
            return True
        try:
            acknowledged = msgspec.json.decode(
                self.trust_files(context)[0].read_bytes(), type=dict[str, dict[str, str]]
            )
        except (OSError, ValueError):
            return False
        return name in acknowledged.get(str(role_file.parents[2]), {})

    def read_role(self, path: Path) -> Role | None:
        from orrery_engine.hosts.frontmatter import Frontmatter

        head = Frontmatter(path)
        name = head.text("name")
        return Role(name, head.text("model"), None) if name and head.entries.keys() <= _ROLE_KEYS else None

    def roles_loaded_at(self, worker: Observation) -> datetime | None:
        from orrery_engine.hosts.jsonl import first_timestamp

        return min(filter(None, map(first_timestamp, parent_logs(worker.log))), default=None)

    def exact_model(self, model: str) -> str | None:
        return None if model.startswith("auto-") else super().exact_model(model)
