"""Plans for the ways out of a dead end: adopt files, forget what is gone, and refresh after an upgrade."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import Scope
from orrery_engine.evidence.history import record_pins
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import store
from orrery_engine.setup.connecting import own_files
from orrery_engine.setup.installing import describe, pins_of, plan_install, render, role_paths
from orrery_engine.setup.ownership import State, content_of, digest, state_of
from orrery_engine.setup.plan import Action, Change, Operation, Plan
from orrery_engine.setup.profile import ROLE_NAMES, Asker, Preferences, Profile, RoleChoice, Roles
from orrery_engine.setup.store import Install, Wanted, orphans
from orrery_engine.setup.validation import to_profile


def strays(context: Context, wanted: Wanted) -> Iterator[tuple[Adapter, Scope, list[Path]]]:
    """Marked role files that no install here accounts for: a teammate's, or those of a project that has moved."""
    claimed = {path: known for install in store.installs(context) for path, known in install.files.items()}
    seen: set[Path] = set()
    for adapter in ADAPTERS.values():
        for scope in reversed(Scope):
            try:
                paths = role_paths(context, adapter, scope, wanted.workspace).values()
                unclaimed = [path for path in paths if path not in seen and _is_stray(path, claimed.get(str(path)))]
            except (OrreryError, OSError):
                continue
            if unclaimed and wanted.fits(adapter.name, str(wanted.workspace) if scope is Scope.PROJECT else ""):
                seen.update(unclaimed)  # Two hosts may share a folder.
                yield adapter, scope, unclaimed


def _is_stray(path: Path, recorded_digest: str | None) -> bool:
    content = content_of(path)
    return content is not None and state_of(content) is State.INTACT and digest(content) != recorded_digest


def plan_adopt(context: Context, wanted: Wanted) -> Plan:
    """Takes the pins from the files, and changes none that is there."""
    found = next(strays(context, wanted), None)
    if found is None:
        raise OrreryError(f"No role file in {wanted.workspace} waits to be adopted.", "`orrery doctor` shows what is.")
    adapter, scope, _ = found
    paths = role_paths(context, adapter, scope, wanted.workspace)
    contents = {path: content_of(path) for path in paths.values()}
    if edited := [path for path, content in contents.items() if state_of(content) in (State.EDITED, State.FOREIGN)]:
        raise OrreryError(f"{edited[0]} is not as Orrery wrote it.", "Move it away, then run `orrery install`.")
    present = {str(path): digest(content) for path, content in contents.items() if content is not None}
    moved = next((old for old in orphans(context) if set(old.files.values()) == set(present.values())), None)
    if moved and scope is Scope.PROJECT:
        profile = structs.replace(moved.profile, workspace=str(wanted.workspace))
    else:
        moved, profile = None, _profile_in(context, adapter, scope, wanted.workspace, paths)

    def record(ledger: sqlite3.Connection) -> None:
        if moved:
            _forget(context, ledger, moved)
        store.put_profile(ledger, profile)
        store.put_install(ledger, Install(profile, present, context.now(), Asker.PERSON))
        record_pins(ledger, {paths[lane]: pin for lane, pin in pins_of(profile).items()}, (), context.now())

    pins = ", ".join(" ".join(filter(None, (pin.role, pin.model, pin.effort))) for pin in pins_of(profile).values())
    return Plan(
        operation=Operation.ADOPT,
        summary=f"Adopt the roles for {describe(context, *profile.key)}: {pins}",
        changes=[Change(path, content, content, State.INTACT) for path, content in contents.items() if content],
        warnings=[f"The project has moved from {moved.profile.workspace}, which is forgotten."] if moved else [],
        basis=(profile, moved),
        record=record,
        next_step="`orrery doctor` checks them.",
    )


def plan_forget(context: Context, wanted: Wanted | None) -> Plan:
    """The installs of one workspace, or with none named, of every project that is gone. No file is touched."""
    installs = orphans(context) if wanted is None else store.installs(context, wanted)
    installs = [install for install in installs if install.profile.workspace or (wanted and wanted.scope is Scope.USER)]
    if not installs:
        raise OrreryError(
            "There is no such install to forget.", "Name a project with --workspace, or use --scope user."
        )

    def record(ledger: sqlite3.Connection) -> None:
        for install in installs:
            _forget(context, ledger, install)

    places = " and ".join(describe(context, *install.profile.key) for install in installs)
    return Plan(operation=Operation.FORGET, summary=f"Forget {places}; no file changes", basis=installs, record=record)


def plan_repair(context: Context, wanted: Wanted) -> Plan:
    """The saved pins again, for the first install that is not as they would have it."""
    profiles = store.profiles(context, wanted) or [store.profile_for(context, wanted)]
    plans = [
        plan_install(context, profile, wanted.workspace, Asker.PERSON)
        for profile in profiles
        if store.install_of(context, profile)
    ]
    if not plans:
        raise OrreryError("No roles are installed here, so there is nothing to repair.", "Run `orrery install`.")
    return next((plan for plan in plans if len(plan.paths(Action.KEEP)) < len(plan.changes)), plans[0])


def plan_refresh(context: Context) -> Plan:
    """Brings the untouched role files, skills and commands of every project up to this version's texts. Pins stay."""
    installs, connections = store.installs(context), store.connections(context)
    wanted: list[tuple[Path, bytes, dict[str, str]]] = []
    for install in installs:
        adapter = ADAPTERS[install.profile.client]
        for lane, role in install.profile.native_roles().items():
            paths = (Path(path) for path in install.files if Path(path).name == ROLE_NAMES[lane] + adapter.extension)
            wanted += [(path, render(adapter, lane, role), install.files) for path in paths]
    for connection in connections:
        # By the end of the path: the host's folder may have been another when it was connected.
        own = own_files(context, connection).items()
        fresh = {path.parts[-2:]: content for path, content in own if state_of(content) is State.INTACT}
        texts = (path for path in map(Path, connection.files) if path.parts[-2:] in fresh)
        wanted += [(path, fresh[path.parts[-2:]], connection.files) for path in texts]
    changes = [Change.to(path, content, recorded) for path, content, recorded in wanted if path.resolve() == path]
    # A file that differs from the record has a teammate's newer pins, or the user's edits.
    untouched = {str(path): recorded[str(path)] for path, _, recorded in wanted}
    stale = [change for change in changes if change.before not in (None, change.after)]
    updates = [change for change in stale if digest(change.before or b"") == untouched[str(change.path)]]
    digests = {str(change.path): digest(change.after or b"") for change in updates}

    def renewed(files: dict[str, str]) -> dict[str, str]:
        return {path: digests.get(path, known) for path, known in files.items()}

    def record(ledger: sqlite3.Connection) -> None:
        for install in reversed(installs):
            store.put_install(ledger, structs.replace(install, files=renewed(install.files)))
        for connection in connections:
            store.put_connection(ledger, structs.replace(connection, files=renewed(connection.files)))

    return Plan(
        operation=Operation.REFRESH,
        summary="Refresh the role files and skills of every project",
        changes=updates,
        warnings=[
            f"{change.path} has changed since it was installed, so it stays."
            for change in stale
            if change not in updates
        ],
        basis=(installs, connections),
        record=record,
        next_step="Restart your hosts to load them.",
    )


def _profile_in(context: Context, adapter: Adapter, scope: Scope, workspace: Path, paths: dict[str, Path]) -> Profile:
    choices = []
    for path in paths.values():
        role = adapter.read_role(path) if path.exists() else None
        if role is None or role.model is None:
            raise OrreryError(f"{path} is missing, so its pin is not known.", "Choose all three with `orrery install`.")
        choices.append(RoleChoice(role.model, role.effort))
    return to_profile(context, Preferences(client=adapter.name, scope=scope, roles=Roles(*choices)), workspace)


def _forget(context: Context, ledger: sqlite3.Connection, install: Install) -> None:
    store.drop_install(ledger, install.profile.key)
    store.drop_profile(ledger, install.profile.key)
    record_pins(ledger, dict.fromkeys(map(Path, install.files)), (), context.now())
