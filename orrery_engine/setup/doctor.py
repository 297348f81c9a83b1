"""Looks for whatever would make a pin fail. It changes nothing, and gives each finding its cure."""

import os
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.evidence.listing import list_lanes
from orrery_engine.evidence.proof import Status
from orrery_engine.evidence.wording import Mark, Tone, routing
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import store
from orrery_engine.setup.connecting import registered_entry
from orrery_engine.setup.guarding import guard_fault, has_guard, hooks_file, registered_guard
from orrery_engine.setup.installing import describe, pins_of, render, role_paths
from orrery_engine.setup.mending import strays
from orrery_engine.setup.ownership import State, content_of, digest, state_of
from orrery_engine.setup.profile import Profile
from orrery_engine.setup.shadows import shadows
from orrery_engine.setup.status import Readiness, setup_status
from orrery_engine.setup.store import Install, Wanted, orphans


class Level(StrEnum):
    PROBLEM = "problem"
    WARNING = "warning"
    NOTE = "note"
    OK = "ok"


LEVEL_MARKS = {
    Level.PROBLEM: Mark("✗", "problem", Tone.BAD),
    Level.WARNING: Mark("!", "warning", Tone.WARNING),
    Level.NOTE: Mark("○", "note", Tone.QUIET),
    Level.OK: Mark("✓", "ok", Tone.GOOD),
}


class Seen(StrEnum):
    ON_DISK = "on disk"
    AT_RUN_TIME = "at run time"


class Remedy(StrEnum):
    """A cure that is one previewed operation."""

    REPAIR = "repair"
    ADOPT = "adopt"
    FORGET = "forget"
    CONNECT = "connect"


class Finding(Struct, frozen=True):
    level: Level
    client: str | None
    message: str
    cure: str | None = None
    remedy: Remedy | None = None
    seen: Seen = Seen.ON_DISK
    external: bool = False  # It lies in the host's own settings, not in what Orrery saved or installed.


def diagnose(context: Context, wanted: Wanted, *, run_time: bool = True) -> list[Finding]:
    status = setup_status(context, wanted)
    if status.status in (Readiness.CORRUPT, Readiness.SCHEMA_OLD):
        return [Finding(Level.PROBLEM, None, "The ledger cannot be used.", status.detail)]
    findings = []
    if status.status is Readiness.TOOLS_CHANGED:
        findings.append(Finding(Level.PROBLEM, None, "Orrery's tools differ from those approved.", status.detail))
    if status.pending_recovery:
        cure = "Run `orrery repair`; any install or uninstall also rolls it back."
        findings.append(Finding(Level.PROBLEM, None, "A change to the setup was interrupted.", cure, Remedy.REPAIR))
    still_there = [profile for profile in status.profiles if os.path.isdir(profile.workspace or "/")]
    # A project's own profile replaces the user's for that host.
    for profile in {profile.client: profile for profile in reversed(still_there)}.values():
        install = store.install_of(context, profile)
        findings += _on_disk(context, profile, install, wanted.workspace)
        if install and run_time:
            findings += _at_run_time(context, install)
    findings += _loose_ends(context, wanted)
    for adapter in ADAPTERS.values():
        if wanted.client in (None, adapter.name):
            in_use = any(profile.client == adapter.name for profile in status.profiles)
            findings += _registration(context, adapter, wanted.workspace, in_use)
            findings += _guard(context, adapter, wanted.workspace)
    if not status.profiles:
        findings.append(Finding(Level.NOTE, None, status.detail, "Run `orrery install`, or press i in orrery-tui."))
    return sorted(findings, key=lambda found: (found.seen is Seen.AT_RUN_TIME, list(Level).index(found.level)))


def is_healthy(findings: list[Finding]) -> bool:
    return all(finding.level is not Level.PROBLEM for finding in findings)


def _on_disk(context: Context, profile: Profile, install: Install | None, workspace: Path) -> Iterator[Finding]:
    adapter, client = ADAPTERS[profile.client], profile.client
    cure = f"Run `orrery install --client {client} --scope {profile.scope}`."
    if install is None:
        yield Finding(
            Level.NOTE, client, f"Pins are saved for {describe(context, *profile.key)}, but not installed.", cure
        )
        return
    if install.profile != profile:
        yield Finding(Level.WARNING, client, "The saved pins differ from those installed.", cure, Remedy.REPAIR)
    pins = pins_of(install.profile)
    try:
        paths = role_paths(context, adapter, profile.scope, workspace)
        yield from [_role_file(context, install, lane, pin, paths[lane]) for lane, pin in pins.items()]
    except (OrreryError, OSError) as error:
        yield Finding(Level.PROBLEM, client, "The role files cannot be checked.", explain(error))
    for obstacle in adapter.obstacles(context, workspace, profile.scope, list(pins.values())):
        message = f"{obstacle.message} ({context.abbreviate(obstacle.place)})"
        yield Finding(Level.PROBLEM, client, message, obstacle.cure, external=True)
    for obstacle in shadows(context, profile, workspace, list(pins.values())):
        yield Finding(Level.PROBLEM, client, obstacle.message, obstacle.cure)


def _role_file(context: Context, install: Install, lane: str, pin: Pin, path: Path) -> Finding:
    client, shown = install.profile.client, context.abbreviate(path)
    adapter, content = ADAPTERS[client], content_of(path)
    if content is None:
        return Finding(Level.PROBLEM, client, f"{shown} is missing.", "Run `orrery repair`.", Remedy.REPAIR)
    role, state = adapter.read_role(path), state_of(content, install.files.get(str(path)))
    if role is None or role.name != pin.role:
        fault = f"{adapter.title} would not load it as {pin.role}"
    elif (role.model, role.effort) != (pin.model, pin.effort):
        fault = f"it pins {routing(role.model, role.effort) or 'nothing'}, not {routing(pin.model, pin.effort)}"
    else:
        fault = (lane == "advisor" and adapter.advisor_fault(path)) or ""
    if state is not State.INTACT:
        cure = "Move it away, then run `orrery repair`. To change a pin, run `orrery install`."
        return Finding(Level.PROBLEM, client, f"{shown} was edited{fault and f': {fault}'}.", cure)
    if fault:
        cure = "Run `orrery adopt` to keep the file's pins, or `orrery repair` to restore yours."
        return Finding(Level.PROBLEM, client, f"Another Orrery wrote {shown}: {fault}.", cure, Remedy.ADOPT)
    as_recorded = digest(content) == install.files.get(str(path))
    if as_recorded and content != render(adapter, lane, install.profile.roles.by_lane()[lane]):
        return Finding(Level.WARNING, client, f"{shown} has an older text.", "Run `orrery repair`.", Remedy.REPAIR)
    control = f", {adapter.capabilities.native_read_only}" if lane == "advisor" else ""
    return Finding(Level.OK, client, f"{shown} pins {routing(pin.model, pin.effort)}{control}.")


def _at_run_time(context: Context, install: Install) -> Iterator[Finding]:
    """Files show what should happen. Only a worker's log shows what does."""
    adapter, client = ADAPTERS[install.profile.client], install.profile.client

    def finding(level: Level, message: str, cure: str | None = None) -> Finding:
        return Finding(level, client, message, cure, seen=Seen.AT_RUN_TIME)

    if adapter.logs is None:
        yield finding(
            Level.NOTE, f"Orrery reads no log of {adapter.title}.", "`orrery plan` lists the hosts that it can prove."
        )
        return
    roles = tuple(pin.role or "" for pin in pins_of(install.profile).values())
    wanted = LaneFilter(workspace=install.profile.workspace, hosts=(client,), roles=roles, since=install.installed_at)
    judged = (Status.PROVEN, Status.MISMATCH, Status.UNOBSERVABLE)
    latest = {lane.role: lane for lane in reversed(list_lanes(context, wanted).lanes) if lane.status in judged}
    for role, lane in latest.items():
        if lane.status is Status.PROVEN:
            yield finding(Level.OK, f"{role} last ran on {routing(lane.model, lane.effort)} ({lane.evidence}).")
        else:
            yield finding(
                Level.WARNING, f"{role} last gave {lane.status}: {lane.reason}.", f"See `orrery prove {lane.id}`."
            )
    if unseen := [role for role in roles if role not in latest]:
        yield finding(
            Level.NOTE, f"Not seen since the install: {', '.join(unseen)}.", f"Ask {adapter.title} to use one."
        )


def _loose_ends(context: Context, wanted: Wanted) -> Iterator[Finding]:
    for adapter, _, paths in strays(context, wanted):
        if not any(str(paths[0]) in install.files for install in store.installs(context, wanted)):
            message = (
                f"{context.abbreviate(paths[0].parent)} holds Orrery's roles from a teammate or from before a move."
            )
            yield Finding(Level.WARNING, adapter.name, message, "Run `orrery adopt`.", Remedy.ADOPT)
    for install in orphans(context):
        message = f"{install.profile.workspace} had roles installed, and is gone."
        cure = "Run `orrery adopt` where it is now, or `orrery forget`."
        yield Finding(Level.WARNING, install.profile.client, message, cure, Remedy.FORGET)


def _registration(context: Context, adapter: Adapter, workspace: Path, in_use: bool) -> Iterator[Finding]:
    path, entry = adapter.registration(context, workspace).path, registered_entry(context, adapter, workspace)
    shown, cure = context.abbreviate(path), f"Run `orrery connect {adapter.name}`."
    if not isinstance(entry, dict):
        if any(connection.place == os.path.realpath(path) for connection in store.connections(context)):
            yield Finding(
                Level.PROBLEM,
                adapter.name,
                f"{shown} has lost Orrery's entry, or cannot be read.",
                cure,
                Remedy.CONNECT,
            )
        elif in_use:
            yield Finding(
                Level.NOTE, adapter.name, f"The MCP server is not registered in {shown}.", cure, Remedy.CONNECT
            )
        return
    state = settings.dig(entry, "env", "ORRERY_HOME")
    if not context.find_program(str(entry.get("command"))):
        yield Finding(
            Level.PROBLEM,
            adapter.name,
            f"{shown} starts {entry.get('command')}, which is not there.",
            cure,
            Remedy.CONNECT,
        )
    elif state is not None and os.path.realpath(str(state)) != os.path.realpath(context.state):
        yield Finding(Level.PROBLEM, adapter.name, f"{shown} uses another state folder, {state}.", cure, Remedy.CONNECT)
    elif entry.get("enabled") is False or entry.get("disabled") is True:
        yield Finding(Level.WARNING, adapter.name, f"The server is switched off in {shown}.", "Switch it on there.")
    else:
        yield Finding(Level.OK, adapter.name, f"The MCP server is registered in {shown}.")
    if setting := adapter.auto_approval(context, workspace, entry):
        message = (
            f"{adapter.title} auto-approves Orrery's tools ({setting}), so a model can install without asking you."
        )
        yield Finding(Level.WARNING, adapter.name, message, "Remove that setting.")


def _guard(context: Context, adapter: Adapter, workspace: Path) -> Iterator[Finding]:
    if adapter.guard is None or not has_guard(context, adapter, workspace):
        return
    entry, shown = registered_guard(context, adapter), context.abbreviate(hooks_file(context, adapter, adapter.guard))
    if fault := guard_fault(context, adapter.guard, entry):
        cure = f"Run `orrery connect {adapter.name}`, with --no-guard to do without it."
        yield Finding(
            Level.PROBLEM, adapter.name, f"The guard in {shown} {fault}.", cure, Remedy.CONNECT, external=True
        )
    elif obstacle := entry and adapter.guard_obstacle(context, workspace, entry):
        message = f"{obstacle.message} ({context.abbreviate(obstacle.place)})"
        yield Finding(Level.WARNING, adapter.name, message, obstacle.cure, external=True)
    else:
        yield Finding(Level.OK, adapter.name, f"The guard is registered in {shown}.")
