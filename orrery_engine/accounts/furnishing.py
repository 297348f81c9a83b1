"""Keeps a config folder in step with origin: links for what is shared, and its own copy of the settings.

Settings are not linked, since a host writes to them when someone signs in.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from orrery_engine.accounts.store import Account, Sandbox
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.files import replace_file
from orrery_engine.hosts import settings
from orrery_engine.hosts.account import Housing, Table
from orrery_engine.hosts.accounts import HOUSINGS

_ROLES = "agents"


def furnish_account(origin: Context, account: Account) -> Context:
    housing = HOUSINGS[account.client]
    inside = housing.at(origin, account.folder(origin))
    _link_shared(housing, inside, origin, housing.host.home(origin))
    _carry_settings(housing, inside, origin, lender=None)
    return inside


def furnish_sandbox(origin: Context, sandbox: Sandbox, client: str, account: Account | None) -> Context:
    """A sandbox has no login. It has a folder for each account, which uses that account's login where it lies."""
    housing = HOUSINGS[client]
    lender = furnish_account(origin, account) if account else origin
    source = furnish_sandbox(origin, sandbox, client, None) if account else origin
    inside = housing.at(origin, sandbox.tool_folder(origin, client, account))
    isolated = sandbox.sessions == "isolated"
    conversations = sandbox.conversations(origin) / client if isolated else housing.host.home(origin)
    _link_shared(housing, inside, source, conversations)
    _carry_settings(housing, inside, source, lender)
    for name in housing.login_files:
        _link(housing.host.home(inside) / name, housing.host.home(lender) / name)
    return inside


def _link_shared(housing: Housing, inside: Context, source: Context, conversations: Path) -> None:
    home, theirs = housing.host.home(inside), housing.host.home(source)
    inside.private_folder(str(home.relative_to(inside.state)))
    folders = {name: conversations / name for name in (*housing.host.log_folders, *housing.beside_logs)}
    for name, target in (folders | {_ROLES: theirs / _ROLES}).items():
        target.mkdir(mode=0o700, parents=True, exist_ok=True)  # A host cannot make a folder through a link.
        _link(home / name, target)
    for pattern in housing.shared:
        for link in (home / pattern).parent.glob(Path(pattern).name + "*"):
            if link.match(pattern) and link.is_symlink() and not link.exists():
                link.unlink(missing_ok=True)
        for target in theirs.glob(pattern):
            if not target.name.startswith("."):  # What a host unpacks for itself.
                _link(home / target.relative_to(theirs), target)


def _link(link: Path, target: Path) -> None:
    """A file or a folder that stands there stays."""
    if link.is_symlink() and link.readlink() != target:
        link.unlink(missing_ok=True)
    link.parent.mkdir(mode=0o700, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)


def _carry_settings(housing: Housing, inside: Context, source: Context, lender: Context | None) -> None:
    files = zip(*map(housing.settings_files, (inside, source, lender or source)), strict=True)
    for own, theirs, lenders in files:
        offered, lent = housing.portable(theirs, own), housing.portable(lenders, own) if lender else {}
        for *tables, key in housing.login_settings:
            if isinstance(table := settings.dig(offered, *tables), dict):
                table.pop(key, None)
            if (value := settings.dig(lent, *tables, key)) is not None:
                _table_at(offered, tables)[key] = value
        record = own.with_name(f".orrery-{own.name}.json")  # What was last carried into it.
        before = settings.read(record) if own.exists() else {}
        if before != msgspec.to_builtins(offered) and _is_sound(theirs):
            write_settings(own, _merged(_parsed(own), before, offered))
            replace_file(record, msgspec.json.encode(offered))


def _merged(own: Table, before: Table, offered: Table) -> Table:
    """What has changed at the source is taken over, except where this folder has changed it too."""
    merged = dict(own)
    for key in before | offered:
        mine, old, new = (table.get(key) for table in (own, before, offered))
        if mine == old:
            merged[key] = new
        elif isinstance(mine, dict) and all(isinstance(table, dict | None) for table in (old, new)):
            merged[key] = _merged(mine, old or {}, new or {}) or new
    return {key: value for key, value in merged.items() if value is not None or own.get(key, False) is None}


def _table_at(table: Table, keys: list[str]) -> Table:
    for key in keys:
        table = table.setdefault(key, {})
    return table


def _is_sound(path: Path) -> bool:
    """A file that is half edited must not be taken for an empty one."""
    with suppress(OrreryError):
        _parsed(path)
        return True
    return False


def _parsed(path: Path) -> Table:
    try:
        return settings.parse(path, path.read_text(encoding="utf-8")) if os.path.exists(path) else {}
    except ValueError as error:
        raise OrreryError(f"{path} cannot be read: {error}.", "Mend it, then try again.") from None


def write_settings(path: Path, table: Table) -> None:
    import tomli_w

    replace_file(path, (tomli_w.dumps(table) if path.suffix == ".toml" else json.dumps(table, indent=2)).encode())
