"""The guard on Claude Code. The hook loads this file without its package, so it cannot import from there."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile

from orrery_engine.hosts.guard import Guard, RoleFolder, folders_to_git_root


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
        yield from ((f"{folder}/.claude/agents", False) for folder in main_checkout(chain[-1]))
        yield f"{env.get('CLAUDE_CONFIG_DIR') or f'{home}/.claude'}/agents", True

    def wire_name(self, model: str) -> str:
        return model.removesuffix("[1m]")


def main_checkout(root: str) -> list[str]:
    """The repository of which `root` is a linked worktree, if it is one. A worktree with no roles gets those."""
    if not os.path.isfile(f"{root}/.git"):
        return []
    with open(f"{root}/.git", errors="replace") as link:
        checkout, is_linked, _ = link.readline().removeprefix("gitdir: ").rpartition("/.git/worktrees/")
    return [os.path.join(root, checkout)] if is_linked else []


GUARD = ClaudeCodeGuard()
