"""The guard on Claude Code. The hook loads this file without its package, so it cannot import from there."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile

from orrery_engine.hosts.guard import Guard, RoleFolder, folders_to_git_root, main_checkout


class ClaudeCodeGuard(Guard):
    package = "claude_code"
    settings_name = "settings.json"
    edit_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "PowerShell", "Monitor")
    server_prefixes = ("mcp__orrery", "mcp__plugin_orrery_orrery")  # Registered, and as a plugin.

    def chat_folder(self, env: Mapping[str, str]) -> str:
        return env["CLAUDE_PROJECT_DIR"]

    def role_folders(self, chat_folder: str, env: Mapping[str, str]) -> Iterator[RoleFolder]:
        home, chain = os.path.realpath(env["HOME"]), folders_to_git_root(chat_folder, else_all=True)
        yield from ((f"{folder}/.claude/agents", True) for folder in takewhile(home.__ne__, chain))
        # A worktree with no roles gets those of its repository.
        yield from ((f"{folder}/.claude/agents", False) for folder in main_checkout(chain[-1]))
        yield f"{env.get('CLAUDE_CONFIG_DIR') or f'{home}/.claude'}/agents", True

    def wire_name(self, model: str) -> str:
        return model.removesuffix("[1m]")


GUARD = ClaudeCodeGuard()
