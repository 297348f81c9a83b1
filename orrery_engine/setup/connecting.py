"""Plans that register the MCP server, its skills and its slash commands with a host, or write them as a plugin."""

import shlex
import sqlite3
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from orrery_engine import __version__
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts import settings, slash_commands
from orrery_engine.hosts.adapter import SERVER, Adapter, Place, Server
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import store
from orrery_engine.setup.guarding import GuardEdit, guard_edit
from orrery_engine.setup.installing import removal
from orrery_engine.setup.ownership import content_of, digest, real_path, sealed
from orrery_engine.setup.plan import Change, Operation, Plan, kept_warnings
from orrery_engine.setup.store import Connection
from orrery_engine.setup.surface import current_surface
from orrery_engine.setup.undo import editing, text_of, undo_of, undone

PLUGIN = f"plugins/{SERVER}"
_LAUNCHER = "bin/orrery-mcp"
_SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"


def server_of(context: Context) -> Server:
    """By absolute path and with this state folder: a host's PATH and environment are not the user's."""
    script, env = Path(sys.executable).with_name("orrery"), {"ORRERY_HOME": str(context.state)}
    if script.exists():
        return Server(str(script), ["mcp"], env)
    return Server(sys.executable, ["-P", "-m", "orrery_engine", "mcp"], env)


def settings_file(context: Context, adapter: Adapter, workspace: Path) -> Path:
    """The user's own settings file is often a link into their dotfiles. A project's may not be one."""
    place = adapter.registration(context, workspace)
    is_the_users = place == adapter.registration(context, workspace / "another")
    return place.path.resolve() if is_the_users else real_path(place)


def registered_entry(context: Context, adapter: Adapter, workspace: Path) -> Any:
    return settings.dig(settings.read(adapter.registration(context, workspace).path), adapter.servers_table, SERVER)


def own_files(context: Context, connection: Connection) -> dict[Path, bytes]:
    """The files that are wholly Orrery's."""
    skills = {name: sealed(text, "<!-- {} -->".format) for name, text in current_surface().skills().items()}
    if connection.client:
        adapter, workspace = ADAPTERS[connection.client], Path(connection.workspace)
        places = {adapter.skill_place(context, workspace, name): text for name, text in skills.items()}
        if form := slash_commands.FORMATS.get(adapter.name):
            folder = adapter.home(context) / slash_commands.FOLDER  # Often a link into the user's dotfiles.
            places |= {Place(folder, f"{SERVER}/{name}"): text for name, text in _commands(form).items()}
        return {real_path(place): text for place, text in places.items()}
    files = _plugin(context) | {f"{PLUGIN}/skills/{name}/SKILL.md": text for name, text in skills.items()}
    commands = _commands(slash_commands.PLUGIN_FORMAT)
    files |= {f"{PLUGIN}/{slash_commands.FOLDER}/{name}": text for name, text in commands.items()}
    return {real_path(Place(Path(connection.place), path)): content for path, content in files.items()}


def plan_connect(context: Context, adapter: Adapter, workspace: Path, guard: bool | None = None) -> Plan:
    """`guard` adds or removes the hook. None leaves that choice as it was."""
    path = settings_file(context, adapter, workspace)
    previous, before = _recorded(context, path), content_of(path)
    text = text_of(path, before)
    existing = _own_entry(adapter, path, text) or {}
    entry = adapter.merged_entry(existing, adapter.server_entry(context, server_of(context)))
    after = _edited(adapter, path, text, entry)
    undo = undo_of(_disconnected(adapter, path, before, previous), after)
    hook = guard_edit(context, adapter, workspace, guard)
    in_project = path.is_relative_to(workspace) and not context.home.resolve().is_relative_to(workspace)
    return _connection_plan(
        context,
        Connection(adapter.name, str(path), str(workspace), {}, undo, hook.undo),
        summary=f"Connect {adapter.title} to Orrery's MCP server" + ", with the guard" * bool(hook.undo),
        changes=[Change(path, before, after.encode(), mode=0o600), *hook.changes],
        warnings=[f"{path} will hold paths of this machine; keep it out of git."] * in_project + hook.warnings,
        next_step=f"Restart {adapter.title}. You can then ask it to use Orrery.",
    )


def plan_plugin(context: Context, folder: Path) -> Plan:
    quoted = shlex.quote(str(folder))
    return _connection_plan(
        context,
        Connection(None, str(folder), str(folder), {}),
        summary=f"Write Orrery as a plugin and marketplace in {context.abbreviate(folder)}",
        changes=[],
        warnings=["The plugin holds paths of this machine."],
        next_step=f"Add {quoted} to your host as a marketplace, then install {SERVER}@{SERVER} from it.",
    )


def plan_disconnect(context: Context, adapter: Adapter | None, workspace: Path) -> Plan:
    """With no adapter, `workspace` is a plugin's folder."""
    path = settings_file(context, adapter, workspace) if adapter else workspace
    previous = _recorded(context, path)
    connection = previous or Connection(adapter.name if adapter else None, str(path), str(workspace), {})
    paths = {*connection.files, *(map(str, own_files(context, connection)) if adapter else ())}
    changes = [
        change for own in sorted(paths) if (change := removal(own, connection.files)) and change.before is not None
    ]
    if adapter and (before := content_of(path)) is not None:
        original = _disconnected(adapter, path, before, previous)
        changes.insert(0, Change(path, before, None if original is None else original.encode()))
    hook = guard_edit(context, adapter, workspace, wanted=False) if adapter else GuardEdit([], [])
    changes += hook.changes
    name = adapter.title if adapter else f"The plugin in {path}"
    if previous is None and all(change.before == change.after for change in changes):
        raise OrreryError(f"{name} is not connected.", "There is nothing to undo.")
    return Plan(
        operation=Operation.DISCONNECT,
        summary=f"Disconnect {name}" if adapter else f"Remove the plugin in {context.abbreviate(path)}",
        changes=changes,
        warnings=kept_warnings(changes) + hook.warnings,
        basis=previous,
        record=lambda ledger: store.drop_connection(ledger, str(path)),
    )


def _connection_plan(
    context: Context,
    connection: Connection,
    *,
    summary: str,
    changes: list[Change],
    warnings: list[str],
    next_step: str,
) -> Plan:
    previous, files = _recorded(context, Path(connection.place)), own_files(context, connection)
    for path, content in files.items():
        change = Change.to(path, content, previous.files if previous else {})
        changes.append(structs.replace(change, mode=0o755) if path.match(_LAUNCHER) else change)
    connection = structs.replace(connection, files={str(path): digest(content) for path, content in files.items()})

    def record(ledger: sqlite3.Connection) -> None:
        store.put_connection(ledger, connection)

    return Plan(
        operation=Operation.CONNECT,
        summary=summary,
        changes=changes,
        warnings=warnings,
        basis=previous,
        record=record,
        next_step=next_step,
    )


def _commands(form: slash_commands.Format) -> dict[str, bytes]:
    commands = current_surface().commands().items()
    return {name + form.extension: sealed(form.render(command), form.comment.format) for name, command in commands}


def _plugin(context: Context) -> dict[str, bytes]:
    server = server_of(context)
    about = {
        "name": SERVER,
        "version": __version__,
        "description": "Pinned subagents, proven from the host's own logs.",
    }
    # Agent Plugins allows no absolute command, so a script in the plugin holds it.
    portable = {"type": "stdio", "command": f"./{_LAUNCHER}", "env": server.env}
    documents: dict[str, object] = {
        f"{PLUGIN}/plugin.json": {"$schema": f"{_SCHEMAS}/plugin.schema.json", **about},
        f"{PLUGIN}/mcp.json": {"$schema": f"{_SCHEMAS}/mcp.schema.json", "mcpServers": {SERVER: portable}},
    }
    for adapter in ADAPTERS.values():
        documents |= adapter.plugin_files(context, server, about, PLUGIN)
    files = {path: msgspec.json.format(msgspec.json.encode(document)) + b"\n" for path, document in documents.items()}
    return files | {f"{PLUGIN}/{_LAUNCHER}": f"#!/bin/sh\nexec {shlex.join([server.command, *server.args])}\n".encode()}


def _recorded(context: Context, place: Path) -> Connection | None:
    return next((connection for connection in store.connections(context) if connection.place == str(place)), None)


def _disconnected(adapter: Adapter, path: Path, content: bytes | None, previous: Connection | None) -> str | None:
    def remove_entry(text: str) -> str:
        return _edited(adapter, path, text, None) if _own_entry(adapter, path, text) else text

    return undone(path, content, previous.undo if previous else None, remove_entry)


def _own_entry(adapter: Adapter, path: Path, text: str) -> dict[str, Any] | None:
    try:
        entry = settings.dig(settings.parse(path, text), adapter.servers_table, SERVER)
    except ValueError as error:
        raise OrreryError(f"{path} cannot be read: {error}.", "Mend it, then try again.") from None
    if entry is None:
        return None
    words = [entry.get("command"), *entry["args"]] if isinstance(settings.dig(entry, "args"), list) else []
    if words[-1:] != ["mcp"] or not any(Path(str(word)).name in ("orrery", "orrery_engine") for word in words):
        raise OrreryError(f"{path} already has another server named {SERVER}.", "Rename or remove that one first.")
    return dict(entry)


def _edited(adapter: Adapter, path: Path, text: str, entry: dict[str, Any] | None) -> str:
    with editing(path):
        return settings.with_entry(path, text, adapter.servers_table, SERVER, entry)
