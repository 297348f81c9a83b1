"""Plans for role files: install, uninstall and reset."""

import sqlite3
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import Pin, Scope
from orrery_engine.evidence.history import record_pins
from orrery_engine.evidence.wording import whereabouts
from orrery_engine.hosts.adapter import Adapter, RoleText
from orrery_engine.hosts.adapters import ADAPTERS, adapter_for
from orrery_engine.setup import store
from orrery_engine.setup.ownership import State, digest, real_path, sealed
from orrery_engine.setup.plan import Action, Change, Operation, Plan, kept_warnings
from orrery_engine.setup.profile import LANES, ROLE_NAMES, Asker, Profile, RoleChoice
from orrery_engine.setup.shadows import shadows
from orrery_engine.setup.store import Install, Wanted
from orrery_engine.setup.surface import current_surface
from orrery_engine.setup.validation import likely_typo, require_project


def describe(context: Context, client: str, place: str | None) -> str:
    return f"{ADAPTERS[client].title} {f'in {context.abbreviate(place)}' if place else 'in every project'}"


def pins_of(profile: Profile) -> dict[str, Pin]:
    adapter = ADAPTERS[profile.client]
    roles = profile.native_roles().items()
    return {lane: Pin(adapter.role_id(ROLE_NAMES[lane]), role.model, role.effort) for lane, role in roles}


def role_paths(context: Context, adapter: Adapter, scope: Scope, workspace: Path) -> dict[str, Path]:
    return {lane: real_path(adapter.role_place(context, scope, workspace, name)) for lane, name in ROLE_NAMES.items()}


def render(adapter: Adapter, lane: str, role: RoleChoice) -> bytes:
    description, _, instructions = current_surface().texts[f"roles/{lane}.md"].partition("\n\n")
    text = RoleText(
        adapter.role_id(ROLE_NAMES[lane]), description, instructions, role.model, role.effort, lane == "advisor"
    )
    return sealed(adapter.render_role(text), adapter.comment)


def removal(path: str, recorded: dict[str, str]) -> Change | None:
    """None if a link has since appeared on the way to it: what lies behind that is not what was installed."""
    return Change.to(Path(path), None, recorded) if Path(path).resolve() == Path(path) else None


def plan_install(context: Context, profile: Profile, workspace: Path, asker: Asker) -> Plan:
    """Also updates, and puts back a file that is missing. It saves the profile."""
    adapter, previous = adapter_for(profile.client), store.install_of(context, profile)
    if profile.scope is Scope.PROJECT:
        require_project(context, adapter, workspace)
    recorded = previous.files if previous else {}
    paths = role_paths(context, adapter, profile.scope, workspace)
    written = {
        lane: Change.to(paths[lane], render(adapter, lane, role), recorded, role=lane)
        for lane, role in profile.native_roles().items()
    }
    files = {str(change.path): digest(change.after or b"") for change in written.values()}
    _refuse_another_hosts_files(context, profile, files)
    dropped = list(filter(None, (removal(path, recorded) for path in recorded if path not in files)))
    pins = pins_of(profile)

    def record(ledger: sqlite3.Connection) -> None:
        store.put_profile(ledger, profile)
        still_a_persons = previous is not None and previous.asker is Asker.PERSON and previous.profile == profile
        store.put_install(ledger, Install(profile, files, context.now(), Asker.PERSON if still_a_persons else asker))
        held = {change.path: None for change in dropped} | {written[lane].path: pin for lane, pin in pins.items()}
        record_pins(ledger, dict(held), _as_recorded([*written.values(), *dropped], recorded), context.now())

    return Plan(
        operation=Operation.INSTALL,
        summary=f"Install the roles for {describe(context, profile.client, profile.workspace)}",
        changes=[*written.values(), *dropped],
        warnings=[*_warnings(context, adapter, profile, workspace, written, recorded), *kept_warnings(dropped)],
        basis=(profile, previous),
        record=record,
        workspace=workspace,
        client=profile.client,
        role_ids={lane: pin.role or "" for lane, pin in pins.items()},
        affects_every_project=profile.scope is Scope.USER,
        next_step=f"Restart {adapter.title} to load the roles. `orrery doctor` checks them.",
    )


def plan_uninstall(context: Context, wanted: Wanted) -> Plan:
    install = next(iter(store.installs(context, wanted)), None)
    if install is None:
        cause = f"No roles are installed for {wanted.client or 'any host'} in {wanted.workspace}."
        raise OrreryError(cause, "If marked role files are there, `orrery adopt` takes them over first.")
    removals = {path: removal(path, install.files) for path in install.files}
    changes = list(filter(None, removals.values()))

    def record(ledger: sqlite3.Connection) -> None:
        store.drop_install(ledger, install.profile.key)
        record_pins(
            ledger, dict.fromkeys(map(Path, install.files)), _as_recorded(changes, install.files), context.now()
        )

    linked = [f"{path} now leads through a link, so it stays." for path, change in removals.items() if change is None]
    return Plan(
        operation=Operation.UNINSTALL,
        summary=f"Remove the roles for {describe(context, *install.profile.key)}",
        changes=changes,
        warnings=[*kept_warnings(changes), *linked],
        basis=install,
        record=record,
        workspace=wanted.workspace,
        client=install.profile.client,
        next_step="The pins stay saved; `orrery reset` forgets them.",
    )


def plan_reset(context: Context, wanted: Wanted) -> Plan:
    """Of this workspace's profiles, or if it has none, of the user's. The history of pins stays."""
    keys = store.profile_keys(context, wanted)
    keys = [key for key in keys if key[1]] or keys
    if not keys:
        raise OrreryError(f"No pins are saved for {wanted.workspace}.", "There is nothing to reset.")
    if installed := [install.profile for install in store.installs(context, wanted) if install.profile.key in keys]:
        cause = f"Role files are still installed for {describe(context, *installed[0].key)}."
        raise OrreryError(cause, "Uninstall them first.")

    is_the_last = set(store.profile_keys(context, Wanted(wanted.workspace))) <= set(keys)

    def record(ledger: sqlite3.Connection) -> None:
        for key in keys:
            store.drop_profile(ledger, key)
        if is_the_last:
            store.drop_approvals(ledger, str(wanted.workspace))

    summary = f"Forget the pins for {' and '.join(describe(context, *key) for key in keys)}"
    summary += ", and what is approved here" * is_the_last
    return Plan(
        operation=Operation.RESET, summary=summary, basis=(keys, is_the_last), record=record, workspace=wanted.workspace
    )


def _as_recorded(changes: list[Change], recorded: dict[str, str]) -> list[Path]:
    return [c.path for c in changes if c.before is not None and digest(c.before) == recorded.get(str(c.path))]


def _refuse_another_hosts_files(context: Context, profile: Profile, files: dict[str, str]) -> None:
    for other in store.installs(context):
        if other.profile.key != profile.key and other.files.keys() & files.keys():
            title = ADAPTERS[other.profile.client].title
            cause = f"The same files are installed for {title}, and both hosts load them."
            raise OrreryError(cause, f"Use those, or first run `orrery uninstall --client {other.profile.client}`.")


def _warnings(
    context: Context,
    adapter: Adapter,
    profile: Profile,
    workspace: Path,
    written: dict[str, Change],
    recorded: dict[str, str],
) -> list[str]:
    can, pins = adapter.capabilities, list(pins_of(profile).values())
    obstacles = [
        *adapter.obstacles(context, workspace, profile.scope, pins),
        *shadows(context, profile, workspace, pins),
    ]
    warnings = [f"{obstacle.message} {obstacle.cure}" for obstacle in obstacles]
    known = adapter.models(context)
    warnings += filter(None, (likely_typo(adapter, pin.model or "", known) for pin in pins))
    replaced = (
        change for change in written.values() if change.action is Action.UPDATE and change.state is State.INTACT
    )
    if any(str(change.path) not in recorded for change in replaced):
        warnings.append("These files came from another Orrery, such as a teammate's. `orrery adopt` keeps their pins.")
    if can.efforts and any(pin.effort is None for pin in pins):
        warnings.append("A role with no effort runs at whatever the chat chooses, and that is not checked.")
    roles = profile.roles.by_lane().items()
    warnings += [
        f"{LANES[lane].title()} is launched{whereabouts(role.account)}." for lane, role in roles if role.account
    ]
    if can.evidence is None:
        warnings.append(f"Orrery reads no log of {adapter.title}, so it cannot prove these pins.")
    if not can.ran:
        warnings.append(f"What Orrery knows of {adapter.title} is from its documentation, not run.")
    return [*warnings, *can.caveats]
