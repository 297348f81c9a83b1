"""Codex CLI."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from orrery_engine.core.context import Context, up_to_git_root
from orrery_engine.core.observation import Observation
from orrery_engine.hosts.base import Host, Role
from orrery_engine.hosts.codex.advice import ADVICE

if TYPE_CHECKING:
    from orrery_engine.hosts.codex.log import RolloutReader


class Codex(Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    home_variable = "CODEX_HOME"
    log_folders = ("sessions", "archived_sessions")
    advice = ADVICE
    role_suffix = ".toml"
    roles_nest = True

    def home(self, context: Context) -> Path:
        return context.folder(self.home_variable, ".codex")

    def may_hold_logs(self, name: str, depth: int) -> bool:
        return depth <= 4

    def is_log(self, name: str, depth: int) -> bool:
        return name.startswith("rollout-") and name.endswith((".jsonl", ".jsonl.zst"))

    def reader(self, path: str) -> "type[RolloutReader]":
        from orrery_engine.hosts.codex.log import RolloutReader

        return RolloutReader

    def logs_about(self, fragment: str, logs: Sequence[str]) -> list[str]:
        return [log for log in logs if fragment in log and fragment in os.path.basename(log)]

    def logs_of_children(self, agent: Observation, logs: Sequence[str]) -> list[str]:
        from orrery_engine.hosts.jsonl import first_row

        # A log is named after its local starting time, which a change of the clocks may move by an hour.
        try:
            started = datetime.fromisoformat(os.path.basename(agent.log)[8:21])
        except ValueError:
            return []
        first, last = (f"rollout-{started + timedelta(seconds=s):%Y-%m-%dT%H}" for s in (-3600, agent.seconds + 10800))
        meanwhile = (log for log in logs if first <= os.path.basename(log) < last and log != agent.log)
        return [log for log in meanwhile if agent.id.encode() in first_row(log)]

    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        project = [folder / ".codex/agents" for folder in up_to_git_root(workspace) if folder != context.home]
        return [*project, self.origin(context) / "agents"]

    def trust_files(self, context: Context) -> list[Path]:
        return [self.origin(context) / "config.toml"]

    def loads_first(self, context: Context, role_file: Path, name: str) -> bool:
        from orrery_engine.hosts.codex.roles import is_trusted

        return role_file.is_relative_to(self.origin(context) / "agents") or is_trusted(self.origin(context), role_file)

    def read_role(self, path: Path) -> Role | None:
        from orrery_engine.hosts.codex.roles import read_role

        return read_role(path)

    def role_id(self, name: str) -> str:
        return name.replace("-", "_")
