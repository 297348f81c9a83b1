"""Finds the pin that a host had for a role at the time when a worker ran."""

import os
from datetime import datetime
from functools import cache
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.history import PastPin, pin_history
from orrery_engine.evidence.proof import Reason, Status
from orrery_engine.hosts.base import Host, Role

LARGEST_ROLE_FILE = 1024 * 1024
DEEPEST_NESTING = 4
_PASS_A_PIN = "To judge it anyway, pass --model to `orrery prove`."


class RoleFolder(Struct, frozen=True):
    files: dict[str, tuple[float, int]] = {}  # Path: modified, size.
    last_removal: float = 0.0


class Ruling(Struct, frozen=True):
    """A pin, or why there is none."""

    pin: Pin = Pin()
    why_unpinned: Reason | None = None
    since: float = 0.0
    certain: bool = True  # False if the file may have held another pin at the time.


def unpinned(message: str, cure: str = _PASS_A_PIN) -> Ruling:
    return Ruling(why_unpinned=Reason(Status.UNPINNED, "pin", message, cure=cure))


def not_exact(model: str) -> Ruling:
    return unpinned(f"{model} is not an exact model id", "Pin a full id: the host decides what an alias means.")


class RoleBook:
    """The role files as they are now. It remembers what it reads, so make a new one for each pass."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._folders = cache(lambda host, workspace: host.role_folders(context, Path(workspace)))
        self._listing = cache(lambda host, folder: list_role_files(folder, host.role_suffix, nested=host.roles_nest))
        self._role_in = cache(_read_role)
        self.current = cache(self._current)
        self._history = pin_history(context)
        self._installed = cache(self._installed_for)

    def stamp(self, host: Host, workspace: str) -> str:
        """Changes whenever a ruling for this workspace might, and needs no parsing."""
        listings = [self._listing(host, folder) for folder in self._folders(host, workspace)]
        contested = sum(bool(listing.files) for listing in listings) > 1
        trust = [_modified(path) for path in host.trust_files(self._context)] if contested else []
        return repr((listings, trust, self._installed(host, workspace)))

    def at(self, moment: datetime | None, host: Host, workspace: str | None, role: str | None) -> Ruling:
        if role is None:
            return unpinned("it ran without a role")
        workspace, then = workspace or str(self._context.home), moment.timestamp() if moment else 0.0
        ruling = self.current(host, workspace, role)
        # The file that rules today, if it was already there, beats any install that was no stronger.
        standing = (ruling.since <= then and ruling.pin.source) or ""
        for rank, past in self._installed(host, workspace):
            if past.role == role and past.covers(then):
                folders = enumerate(self._folders(host, workspace))
                strength = next((n for n, folder in folders if standing.startswith(f"{folder}/")), None)
                if strength is not None and not (
                    rank < strength and host.loads_first(self._context, Path(past.path), role)
                ):
                    break
                pin = Pin(role, host.exact_model(past.model), past.effort, past.path)
                unchanged = past.until is None and (ruling.pin.model, ruling.pin.effort) == (pin.model, pin.effort)
                return Ruling(pin, since=past.since, certain=past.intact_to_the_end or unchanged)
        return unpinned("the role's files changed after it started") if ruling.since > then else ruling

    def _installed_for(self, host: Host, workspace: str) -> list[tuple[int, PastPin]]:
        """Orrery's installs in this workspace's role folders, each with its folder's rank, strongest first."""
        if not self._history:
            return []
        folders = enumerate(map(os.path.realpath, self._folders(host, workspace)))
        return [
            (rank, past) for rank, folder in folders for past in self._history if os.path.dirname(past.path) == folder
        ]

    def _current(self, host: Host, workspace: str, name: str) -> Ruling:
        candidates: list[tuple[str, Role, float]] = []
        # A file that has since gone from a stronger folder, or been broken there, may have held the role.
        doubt = 0.0
        for folder in self._folders(host, workspace):
            listing = self._listing(host, folder)
            roles = {path: self._role_in(host, path, size) for path, (_, size) in listing.files.items()}
            here = [(path, role) for path, role in roles.items() if role and role.name == name]
            if len({role for _, role in here}) > 1:
                return unpinned(f"two files in {folder} define {name}", "Remove one of them.")
            candidates += [(path, role, max(doubt, listing.files[path][0])) for path, role in here]
            namesakes = [path for path in roles if host.role_id(Path(path).stem) == name]
            doubt = max(doubt, listing.last_removal, *(listing.files[path][0] for path in namesakes if not here))
        if not candidates:
            return unpinned(f"no role file defines {name}")
        sound = (entry for entry in candidates if not entry[1].doubtful)
        loaded = (entry for entry in sound if host.loads_first(self._context, Path(entry[0]), name))
        path, role, since = candidates[0] if len(candidates) == 1 else next(loaded, candidates[0])
        if role.model is None:
            return unpinned(f"{os.path.basename(path)} pins no model", "Give it an exact model id.")
        model = host.exact_model(role.model)
        return Ruling(Pin(name, model, role.effort, path), since=since) if model else not_exact(role.model)


def list_role_files(folder: Path, suffix: str, *, nested: bool, depth: int = 0) -> RoleFolder:
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        changed = folder.stat().st_mtime
    except OSError:
        return RoleFolder()
    files, removal, newest_entry = {}, 0.0, 0.0
    for entry in entries:
        try:
            newest_entry = max(newest_entry, entry.stat(follow_symlinks=False).st_ctime)
            if entry.is_dir() and nested and depth < DEEPEST_NESTING:
                below = list_role_files(Path(entry.path), suffix, nested=True, depth=depth + 1)
                files.update(below.files)
                removal = max(removal, below.last_removal)
            elif entry.is_file() and entry.name.endswith(suffix) and entry.path.isprintable():
                files[entry.path] = (entry.stat().st_mtime, entry.stat().st_size)
        except OSError:
            continue
    # A folder's time moves when an entry comes or goes. If none came then, one went.
    return RoleFolder(files, max(removal, changed if changed > newest_entry + 1 else 0.0))


def _read_role(host: Host, path: str, size: int) -> Role | None:
    try:
        return host.read_role(Path(path)) if size <= LARGEST_ROLE_FILE else None
    except OSError:
        return None


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0
