"""The guard on Codex. The hook loads this file without its package, so it cannot import from there."""

import os
import re
from collections.abc import Iterator, Mapping

from orrery_engine.hosts.guard import Guard, RoleFolder, folders_to_git_root

_PATCH_AS_A_COMMAND = r"(?m)(?:^|[;&|(])\s*apply_?patch\s"


class CodexGuard(Guard):
    package = "codex"
    settings_name = "hooks.json"
    edit_tools = ("apply_patch",)
    shell_tools = ("Bash",)
    server_prefixes = ("mcp__orrery",)
    trusts_by_position = True

    def chat_folder(self, env: Mapping[str, str]) -> str:
        return os.getcwd()

    def role_folders(self, chat_folder: str, env: Mapping[str, str]) -> Iterator[RoleFolder]:
        home, chain = os.path.realpath(env["HOME"]), folders_to_git_root(chat_folder, else_all=False)
        # An untrusted project yields to the user's roles, and a flag can grant trust unseen.
        yield from ((f"{folder}/.codex/agents", False) for folder in chain if folder != home)
        yield f"{env.get('CODEX_HOME') or f'{home}/.codex'}/agents", True

    def written_by(self, command: str, workspace: str, folder: str) -> list[str]:
        if "*** Begin Patch" in command and re.search(_PATCH_AS_A_COMMAND, command):
            return ["a patch"]
        return super().written_by(command, workspace, folder)


GUARD = CodexGuard()
