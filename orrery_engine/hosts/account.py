"""What it takes to give a host a second config folder."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import SERVER, Adapter
from orrery_engine.hosts.base import Host

Table = dict[str, Any]
_SECRET_NAME = re.compile(
    r"(?i)(token|secret|password|authorization|headers|(api|access|secret|private).?key(helper)?)$"
)
_MAY_HOLD_A_KEY = ("env", "headers", "http_headers")  # In a server's entry.


class Housing:
    """A `folder` is what the host's variable names. Every other path is relative to the host's `home`."""

    host: ClassVar[Host]
    adapter: ClassVar[type[Adapter]]
    login: ClassVar[tuple[str, ...]]  # The program's arguments.
    login_files: ClassVar[tuple[str, ...]] = ()
    login_settings: ClassVar[tuple[tuple[str, ...], ...]] = ()  # They say how to sign in, so each account has its own.
    rival_variables: ClassVar[tuple[str, ...]]  # They beat a folder's login.
    account_variables: ClassVar[Mapping[str, str]] = {}
    shared: ClassVar[tuple[str, ...]]  # Patterns for what is linked to origin's, besides roles and conversations.
    beside_logs: ClassVar[tuple[str, ...]] = ()  # Folders that a resumed conversation needs too.
    settings_name: ClassVar[str]

    def at(self, context: Context, folder: Path) -> Context:
        return structs.replace(context, env={**context.env, self.host.home_variable: str(folder)})

    def settings_files(self, context: Context) -> list[Path]:
        return [self.host.home(context) / self.settings_name]

    def portable(self, path: Path, target: Path) -> Table:
        """What `target` takes over from a settings file. Never a key or a token."""
        table = settings.read(path)
        if isinstance(servers := table.get(self.adapter.servers_table), dict):
            table[self.adapter.servers_table] = {
                name: entry
                for name, entry in servers.items()
                if name == SERVER or not any(settings.dig(entry, key) for key in _MAY_HOLD_A_KEY)
            }
        return _without_secrets(table)

    def lending_variables(self, lender: Context) -> dict[str, str]:
        """With these, and links to `login_files`, the host uses the login of another folder where it lies."""
        return {}

    def caveat(self, context: Context) -> str | None:
        """Where logins are kept outside the config folder."""
        return None


def _without_secrets(table: Table) -> Table:
    return {
        key: _without_secrets(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if not (isinstance(value, str) and _SECRET_NAME.search(key))
    }
