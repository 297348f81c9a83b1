"""Opens a run: preflight, the frozen pins, and the opening snapshot."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from orrery_engine.accounts.choosing import within
from orrery_engine.core.context import Context, is_git_root, up_to_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import journal_path
from orrery_engine.core.pins import Scope
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.jobs import records
from orrery_engine.jobs.launching import program_of
from orrery_engine.runs import rights, store
from orrery_engine.runs.programs import require_programs
from orrery_engine.runs.records import Run, Seat
from orrery_engine.runs.site import is_litter_name
from orrery_engine.runs.spec import Lane, Request, Spec
from orrery_engine.runs.territory import Territory
from orrery_engine.runs.tree.contents import copy_files
from orrery_engine.runs.tree.git import Git, joined
from orrery_engine.runs.tree.snapshot import Snapshot, take
from orrery_engine.setup import approvals
from orrery_engine.setup import store as setups
from orrery_engine.setup.installing import pins_of, role_paths
from orrery_engine.setup.ownership import State, content_of, state_of
from orrery_engine.setup.profile import Asker, Profile
from orrery_engine.setup.shadows import shadows
from orrery_engine.setup.store import Install, Wanted
from orrery_engine.setup.surface import require_approved

MOST_BYTES_KEPT, MOST_FILES_KEPT = 50_000_000, 500


def prepare(context: Context, wanted: Wanted, request: Request, *, launch_all: bool = False) -> Run:
    """The run that would be opened. It changes nothing."""
    context.refuse_launched_worker()
    require_approved(context)
    workspace = wanted.workspace
    _require_repository(workspace)
    approvals.require_workplace(context, workspace)
    saved = setups.profile_for(context, wanted)
    install = setups.install_of(context, saved)
    profile = install.profile if install else saved  # The role files hold the installed pins.
    lanes = [] if request.lane is Lane.LUNA else [request.lane.value, "advisor"]
    seats = {lane: _seat(profile, lane, install is not None, launch_all) for lane in (*lanes, "advisor")}
    worker = _luna(profile, launch_all) if request.lane is Lane.LUNA else seats[request.lane]
    if native := [lane for lane in lanes if not seats[lane].launch]:
        _preflight(context, workspace, profile, install, native)
    for seat in (worker, *(seats[lane] for lane in lanes)):
        if seat.launch:
            program_of(within(context, seat.client, seat.account), seat.client)
    require_programs(context, workspace, request.spec.verification)
    hooks = Path(os.path.normpath(workspace / Git(context, workspace).config.get("core.hookspath", "/")))
    now = context.now()
    run = Run(
        id=records.new_id("r"),
        workspace=str(workspace),
        lane=request.lane,
        reason=request.reason,
        spec=_with_link_targets(workspace, request.spec),
        worker=worker,
        advisor=seats["advisor"],
        minimum_readonly=profile.minimum_readonly,
        hooks=[str(hooks.relative_to(workspace))] if workspace in hooks.parents else [],
        opened=now,
        since=now,
    )
    store.refuse_overlap(run, store.latest(context, run.workspace, 0))
    return run


def open_run(context: Context, asker: Asker, run: Run) -> Run:
    """What a model will need later is asked for now, and need not be answered until then."""
    territory, workspace = Territory(run.spec.files, run.hooks), Path(run.workspace)
    if asker is Asker.MODEL:
        guarded = (approvals.Right(approvals.Kind.OWN, entry) for entry in territory.guarded_entries())
        approvals.require(context, run.workspace, guarded)
    run = structs.replace(run, opened=context.now(), since=context.now())  # A person may have taken time to confirm.
    folder = context.private_folder("runs", run.id)
    try:
        git = Git(context, workspace)
        snapshot = take(git, named=territory.named)
        snapshot.save(folder / "opening.json")
        folders = [root or "." for root in territory.roots if (workspace / root).is_dir()]
        (folder / "ignored").write_bytes(joined(git.ignored(folders, "--directory") if folders else ()))
        if run.lane is not Lane.LUNA:
            copy_files(workspace, _worth_keeping(workspace, snapshot, territory), folder / "before")
        elif snapshot.heads[""] == git.empty_tree():
            raise OrreryError("Luna's worktree needs a commit to start from.", "Make the first commit.")
        store.add(context, run)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    records.log(context, run.id, f"Opened for {run.body.title()}: {run.spec.title}")
    if asker is Asker.MODEL:
        approvals.request(context, run.workspace, rights.for_run(context, run))
    return run


def _worth_keeping(workspace: Path, snapshot: Snapshot, territory: Territory) -> Iterator[str]:
    """The run's own files that git cannot give back exactly, and as much of the user's other work as is cheap."""
    room = MOST_BYTES_KEPT
    for path, loose in snapshot.loose.items():
        if loose.present and path in territory:
            yield path
        elif loose.present not in (None, loose.committed) and room > 0 and not is_litter_name(path):
            size = max((workspace / path).lstat().st_size, MOST_BYTES_KEPT // MOST_FILES_KEPT)
            if size <= MOST_BYTES_KEPT // 10:
                room -= size
                yield path


def _with_link_targets(workspace: Path, spec: Spec) -> Spec:
    """To edit a link such as CLAUDE.md is to change the file behind it."""
    targets = (Path(os.path.realpath(workspace / entry)) for entry in spec.files if "*" not in entry)
    inside = [str(target.relative_to(workspace)) for target in targets if workspace in target.parents]
    files = dict.fromkeys([*spec.files, *(path for path in inside if ".git" not in path.lower().split("/"))])
    return structs.replace(spec, files=list(files))


def _require_repository(workspace: Path) -> None:
    root = up_to_git_root(workspace)[-1]
    if not is_git_root(root):
        cause = f"{workspace} is not in a git repository, and a run needs git to see what changes."
        raise OrreryError(cause, "Run `git init` there, or name another workspace.")
    if root != workspace:
        raise OrreryError(f"{workspace} is inside the repository {root}.", "Use that as the workspace, with its paths.")


def _seat(profile: Profile, lane: str, installed: bool, launch_all: bool) -> Seat:
    choice, pin = profile.roles.by_lane()[lane], pins_of(profile).get(lane)
    return Seat(
        client=choice.client or profile.client,
        model=choice.model,
        effort=choice.effort,
        role=pin.role if pin and installed else None,
        launch=launch_all or bool(choice.launch),
        account=choice.account,
    )


def _luna(profile: Profile, launch: bool) -> Seat:
    luna = profile.app_task_lane
    if not luna.enabled or luna.model is None:
        cause = "Luna is not enabled in this profile, and no other lane is used in its place."
        raise OrreryError(cause, f"A person can enable it with `orrery install --client {profile.client} --luna`.")
    return Seat(client=profile.client, model=luna.model, effort=luna.effort, role=None, launch=launch)


def _preflight(context: Context, workspace: Path, profile: Profile, install: Install | None, lanes: list[str]) -> None:
    """For the roles that the chat will spawn."""
    adapter = ADAPTERS[profile.client]
    if adapter.logs is None:
        raise OrreryError(
            f"{adapter.title} keeps no log that Orrery can read, so a worker that it spawns would be unobservable.",
            f"Have Orrery launch it on another host: `orrery install --client {adapter.name} "
            + " ".join(f"--{lane}-client HOST --{lane} MODEL --{lane}-launch" for lane in lanes)
            + "`. `orrery plan` lists the hosts.",
        )
    if install is None:
        raise OrreryError(
            "The pins are saved, but the roles are not installed.", "Install them, then restart the host."
        )
    if journal_path(context).exists():
        raise OrreryError("A change to the setup was interrupted.", "Run `orrery repair`.")
    paths, pins = role_paths(context, adapter, profile.scope, workspace), pins_of(profile)
    for lane in lanes:
        state = state_of(content_of(paths[lane]), install.files.get(str(paths[lane])))
        role = adapter.read_role(paths[lane]) if state is State.INTACT else None
        if role is None or (role.model, role.effort) != (pins[lane].model, pins[lane].effort):
            fault = "no longer holds the pin" if role else f"is {state}"
            raise OrreryError(f"Preflight: the role file {paths[lane]} {fault}.", "`orrery doctor` has the cure.")
    needed = [pins[lane] for lane in lanes]
    # Trust is left out: it can be given on the host's command line, and without it the spawn fails by itself.
    for obstacle in (
        *shadows(context, profile, workspace, needed),
        *adapter.obstacles(context, workspace, Scope.USER, needed),
    ):
        raise OrreryError(f"Preflight: {obstacle.message} ({obstacle.place})", obstacle.cure)
