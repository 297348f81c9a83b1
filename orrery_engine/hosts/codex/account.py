"""Accounts on Codex."""

from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.hosts import settings
from orrery_engine.hosts.account import Housing, Table
from orrery_engine.hosts.codex import Codex
from orrery_engine.hosts.codex.adapter import CodexAdapter
from orrery_engine.hosts.codex.guard import GUARD


class CodexHousing(Housing):
    host, adapter = Codex(), CodexAdapter
    login = ("login",)
    login_files = ("auth.json",)
    login_settings = (("forced_login_method",), ("forced_chatgpt_workspace_id",))
    rival_variables = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY")
    shared = ("AGENTS.md", GUARD.settings_name, "*.config.toml", "plugins", "skills/*", "prompts/*", "rules/*")
    settings_name = "config.toml"

    def portable(self, path: Path, target: Path) -> Table:
        table = super().portable(path, target)
        # Trust in a hook is filed under the path by which Codex reached it, and the link is another path.
        if isinstance(trust := settings.dig(table, "hooks", "state"), dict):
            old, new = (f"{file.parent.resolve() / GUARD.settings_name}:" for file in (path, target))
            table["hooks"]["state"] = {key.replace(old, new): state for key, state in trust.items()}
        return table

    def caveat(self, context: Context) -> str | None:
        store = settings.read(self.settings_files(context)[0]).get("cli_auth_credentials_store", "file")
        outside = "Codex is set to keep logins in the system's keyring. Orrery cannot tell that they stay apart."
        return None if store == "file" else outside
