"""Accounts on Claude Code."""

import sys
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.hosts.account import Housing, Table
from orrery_engine.hosts.claude_code import ClaudeCode
from orrery_engine.hosts.claude_code.adapter import ClaudeCodeAdapter

_STATE = ".claude.json"
_PORTABLE_STATE = ("mcpServers", "hasCompletedOnboarding", "theme")  # The rest holds the identity, and may hold a key.
_LOGIN_FOLDER = "CLAUDE_SECURESTORAGE_CONFIG_DIR"


class ClaudeCodeHousing(Housing):
    host, adapter = ClaudeCode(), ClaudeCodeAdapter
    login = ("auth", "login")
    rival_variables = (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", _LOGIN_FOLDER),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    )
    login_settings = (
        *((key,) for key in ("forceLoginMethod", "forceLoginOrgUUID")),
        *(("env", name) for name in (*rival_variables, ClaudeCode.home_variable)),
    )
    shared = ("CLAUDE.md", "keybindings.json", "plugins", "skills/*", "commands/*", "rules/*", "output-styles/*")
    beside_logs = ("file-history",)
    settings_name = "settings.json"

    def settings_files(self, context: Context) -> list[Path]:
        return [*super().settings_files(context), context.folder(ClaudeCode.home_variable, "") / _STATE]

    def portable(self, path: Path, target: Path) -> Table:
        table = super().portable(path, target)
        return {key: table[key] for key in _PORTABLE_STATE if key in table} if path.name == _STATE else table

    def lending_variables(self, lender: Context) -> dict[str, str]:
        # Empty stands for the default folder, whose Keychain entry has a name of its own.
        return {_LOGIN_FOLDER: lender.env.get(_LOGIN_FOLDER, lender.env.get(ClaudeCode.home_variable, ""))}

    def caveat(self, context: Context) -> str | None:
        in_keychain = "Claude Code keeps logins in the Keychain, so one stays there until you sign out."
        return in_keychain if sys.platform == "darwin" else None
