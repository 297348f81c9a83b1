"""The guard's part in connecting a host, and what is wrong with one that is registered."""

import os
from pathlib import Path
from typing import NamedTuple

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import ledger_path
from orrery_engine.hosts import guard_entry, settings
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.guard import Guard
from orrery_engine.hosts.guard_entry import Entry
from orrery_engine.setup import store
from orrery_engine.setup.ownership import content_of
from orrery_engine.setup.plan import Change
from orrery_engine.setup.store import Undo
from orrery_engine.setup.undo import editing, text_of, undo_of, undone

GUARD_OFFER = "Add the guard, a hook that stops a substituted worker before it writes and denies Sol's writes?"


class GuardEdit(NamedTuple):
    changes: list[Change]
    warnings: list[str]
    undo: Undo | None = None


def hooks_file(context: Context, adapter: Adapter, guard: Guard) -> Path:
    return adapter.home(context) / guard.settings_name


def registered_guard(context: Context, adapter: Adapter) -> Entry | None:
    return guard_entry.find_entry(settings.read(hooks_file(context, adapter, adapter.guard))) if adapter.guard else None


def has_guard(context: Context, adapter: Adapter, workspace: Path) -> bool:
    """Also if its entry has been lost since."""
    return bool(registered_guard(context, adapter) or _recorded_undo(context, adapter, workspace))


def guard_edit(context: Context, adapter: Adapter, workspace: Path, wanted: bool | None) -> GuardEdit:
    """With no wish either way, a guard that is there stays, and is mended."""
    guard, present = adapter.guard, has_guard(context, adapter, workspace)
    if wanted and guard is None:
        raise OrreryError(f"Orrery has no guard for {adapter.title}.", "Connect it without --guard.")
    if guard is None or not (wanted or present):
        return GuardEdit([], [])
    path = hooks_file(context, adapter, guard).resolve()
    before = content_of(path)
    with editing(path):
        original = undone(path, before, _recorded_undo(context, adapter, workspace), guard_entry.without_entry)
        if wanted is False:
            change = Change(path, before, None if original is None else original.encode())
            return GuardEdit([change], _removal_warnings(adapter, guard, path))
        after = guard_entry.with_entry(text_of(path, before), guard, ledger_path(context))
        entry = guard_entry.find_entry(settings.parse(path, after))
    obstacle = entry and adapter.guard_obstacle(context, workspace, entry)
    warnings = [f"{obstacle.message} {obstacle.cure}"] if obstacle else []
    return GuardEdit([Change(path, before, after.encode(), mode=0o600)], warnings, undo_of(original, after))


def guard_fault(context: Context, guard: Guard, entry: Entry | None) -> str | None:
    """What connecting again would mend."""
    if entry is None:
        return "is gone, or the file cannot be read"
    if not os.access(entry.python, os.X_OK):
        return f"starts {entry.python}, which is not there"
    if not os.path.isfile(entry.script):
        return f"runs {entry.script}, which is not there"
    if os.path.realpath(entry.ledger) != os.path.realpath(ledger_path(context)):
        return f"uses another state folder, {os.path.dirname(entry.ledger)}"
    if entry.is_alone and entry.group.get("matcher") != guard.matcher:
        return "watches other tools than it should"
    return None


def _recorded_undo(context: Context, adapter: Adapter, workspace: Path) -> Undo | None:
    place = os.path.realpath(adapter.registration(context, workspace).path)
    return next((connection.guard for connection in store.connections(context) if connection.place == place), None)


def _removal_warnings(adapter: Adapter, guard: Guard, path: Path) -> list[str]:
    document = settings.read(path)
    entry = guard_entry.find_entry(document)
    if guard.trusts_by_position and entry and guard_entry.is_followed_by_others(document, entry):
        return [f"{adapter.title} trusts a hook by its position, so trust your hooks after the guard again."]
    return []
