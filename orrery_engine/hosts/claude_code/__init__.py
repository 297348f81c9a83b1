"""Claude Code."""

import os
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orrery_engine.core.context import Context, is_git_root, up_to_git_root
from orrery_engine.core.observation import Observation
from orrery_engine.hosts.base import Host, Role
from orrery_engine.hosts.claude_code.advice import ADVICE

if TYPE_CHECKING:
    from orrery_engine.hosts.reader import LogReader

META = ".meta.json"
WORKERS = "/subagents/"
LONG_CONTEXT = "[1m]"  # Chooses a context size. It is not part of the id on the wire.


def session_of(path: str) -> str:
    """The path of a log's chat, without the extension."""
    return path.rpartition(WORKERS)[0] if is_workers_log(path) else path.removesuffix(".jsonl")


def is_workers_log(path: str) -> bool:
    return path.startswith("agent-", path.rfind("/") + 1) and WORKERS in path


def agent_of(path: str) -> str:
    return os.path.basename(path).removeprefix("agent-").removesuffix(META).removesuffix(".jsonl")


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    log_folders = ("projects",)
    advice = ADVICE
    aliases = frozenset({"sonnet", "opus", "haiku", "fable", "opusplan", "best"})
    roles_nest = True

    def home(self, context: Context) -> Path:
        return context.folder(self.home_variable, ".claude")

    def may_hold_logs(self, name: str, depth: int) -> bool:
        return name == "subagents" if depth == 3 else depth <= 6

    def is_log(self, name: str, depth: int) -> bool:
        if depth == 2:
            return name.endswith(".jsonl")
        return depth > 3 and name.startswith("agent-") and name.endswith((".jsonl", META))

    def may_hold_workers(self, path: str) -> bool:
        return is_workers_log(path)

    def reader(self, path: str) -> "type[LogReader[Any]]":
        from orrery_engine.hosts.claude_code.log import TranscriptReader
        from orrery_engine.hosts.claude_code.meta import MetaReader

        return MetaReader if path.endswith(META) else TranscriptReader

    def logs_about(self, fragment: str, logs: Sequence[str]) -> list[str]:
        own = [log for log in logs if fragment in log and fragment in agent_of(log) and not log.endswith(META)]
        folders = tuple(session_of(log) + WORKERS for log in own)
        return own + [log for log in logs if log.endswith(META) and log.startswith(folders)]

    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        chain = up_to_git_root(workspace)
        if not is_git_root(chain[-1]):  # With no repository to stop it, it looks all the way up.
            chain = [workspace, *workspace.parents]
        elif os.path.isfile(chain[-1] / ".git") and not (chain[-1] / ".claude/agents").is_dir():
            from orrery_engine.hosts.guard import main_checkout

            chain += map(Path, main_checkout(str(chain[-1])))
        project = [folder / ".claude/agents" for folder in takewhile(lambda folder: folder != context.home, chain)]
        return [*project, self.origin(context) / "agents"]

    def read_role(self, path: Path) -> Role | None:
        from orrery_engine.hosts.frontmatter import Frontmatter

        head = Frontmatter(path)
        name = head.text("name")
        return Role(name, head.text("model"), head.text("effort"), "description" not in head.entries) if name else None

    def roles_loaded_at(self, worker: Observation) -> datetime | None:
        from orrery_engine.hosts.jsonl import first_timestamp

        return first_timestamp(session_of(worker.log) + ".jsonl")

    def exact_model(self, model: str) -> str | None:
        return super().exact_model(model.removesuffix(LONG_CONTEXT))
