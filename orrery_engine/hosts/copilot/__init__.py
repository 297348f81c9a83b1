"""GitHub Copilot CLI."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from orrery_engine.core.context import Context, up_to_git_root
from orrery_engine.core.observation import Observation
from orrery_engine.hosts.base import Host, Role
from orrery_engine.hosts.claude_code import ClaudeCode
from orrery_engine.hosts.copilot.advice import ADVICE

if TYPE_CHECKING:
    from orrery_engine.hosts.copilot.log import EventsReader


def session_of(path: str) -> str:
    return os.path.basename(os.path.dirname(path))


class Copilot(Host):
    name = "github-copilot"
    title = "Copilot CLI"
    program = "copilot"
    home_variable = "COPILOT_HOME"
    log_folders = ("session-state",)
    advice = ADVICE
    aliases = ClaudeCode.aliases  # It loads Claude Code's role files too.

    def home(self, context: Context) -> Path:
        return context.folder(self.home_variable, ".copilot")

    def may_hold_logs(self, name: str, depth: int) -> bool:
        return depth == 1

    def is_log(self, name: str, depth: int) -> bool:
        return depth == 2 and name == "events.jsonl"

    def reader(self, path: str) -> "type[EventsReader]":
        from orrery_engine.hosts.copilot.log import EventsReader

        return EventsReader

    def logs_about(self, fragment: str, logs: Sequence[str]) -> list[str]:
        return [log for log in logs if fragment in session_of(log)]

    def search_logs(self, fragment: str, logs: Sequence[str]) -> list[str]:
        from orrery_engine.hosts.jsonl import mentions

        return [log for log in logs if mentions(log, fragment)]

    def was_told(self, worker: Observation, text: str) -> bool:
        from orrery_engine.hosts.jsonl import mentions

        return mentions(worker.log, text, beside=worker.id if worker.native else "")

    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        project = up_to_git_root(workspace)
        shared = [folder / kind / "agents" for kind in (".github", ".claude") for folder in project]
        return [self.home(context) / "agents", *shared]

    def read_role(self, path: Path) -> Role | None:
        from orrery_engine.hosts.frontmatter import Frontmatter

        head = Frontmatter(path)
        name = head.text("name") or path.name.removesuffix(".md").removesuffix(".agent")
        return Role(name, head.text("model"), head.text("reasoning-effort"))

    def roles_loaded_at(self, worker: Observation) -> datetime | None:
        from orrery_engine.hosts.jsonl import first_timestamp

        return first_timestamp(worker.log)
