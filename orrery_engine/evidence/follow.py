"""Keeps the index in step with the hosts' logs, and prints a pulse after each change.

It is a process of its own, so that reading never competes with a dashboard's keys for the interpreter.
"""

import gc
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from orrery_engine.core.bodies import ROLE_OF, Body
from orrery_engine.core.context import Context
from orrery_engine.core.errors import explain
from orrery_engine.core.pins import Pin
from orrery_engine.core.text import as_utf8
from orrery_engine.evidence.changes import changes_for
from orrery_engine.evidence.index.refresh import Refresh
from orrery_engine.evidence.index.store import discard, index_path, is_damage, open_index
from orrery_engine.evidence.launches import launched_logs
from orrery_engine.evidence.pulse import Pulse
from orrery_engine.evidence.roles import RoleBook
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.base import Host

TICK_MS = 240


class _Chore:
    """Work that recurs, but never takes more than its share of a core."""

    def __init__(self, work: Callable[[], None], seconds: float, share: float) -> None:
        self._work, self._seconds, self._share = work, seconds, share
        self._due = 0.0

    def do_if_due(self) -> None:
        if time.monotonic() >= self._due:
            before = time.process_time()
            self._work()
            rest = min((time.process_time() - before) / self._share, 600)
            self._due = time.monotonic() + max(self._seconds, rest)


class Follower:
    def __init__(self, context: Context, workspace: Path, send: Callable[[Pulse], None]) -> None:
        self._context, self._workspace, self._send = context, workspace, send
        self._isolated = context.isolated_folders()
        self._roots = self._find_roots()
        self._path = index_path(context)
        self._pulse = Pulse()
        self._sent: object = None
        self._links: dict[str, str] = {}
        self._pins_stamp: object = None
        self._launched = launched_logs(context)

    def run(self, wanted: Callable[[], bool]) -> None:
        rebuilt = False
        while wanted():
            try:
                with closing(open_index(self._path)) as self._index:
                    self._follow(wanted)
            except (sqlite3.Error, msgspec.DecodeError) as error:
                if rebuilt or not is_damage(error):
                    raise OSError(0, str(error), str(self._path)) from error
                discard(self._path)
                rebuilt = True

    def _follow(self, wanted: Callable[[], bool]) -> None:
        """Until the index file is deleted or replaced."""
        opened = _identity(str(self._path))
        self._tell(index=str(self._path), generation=self._pulse.generation + 1, ready=False)
        self._read_pins()
        self._read_everything()
        roles = _Chore(self._follow_roles, 1, 0.001)
        while wanted() and _identity(str(self._path)) == opened:
            layout = self._layout()
            found = tuple(host.name for host in HOSTS.values() if host.origin(self._context).is_dir())
            # Its first turn covers what was written before the watches were set; later ones, what they miss.
            sweep = _Chore(self._read_everything, 30, 0.001)
            watched = {os.path.realpath(folder) for folder, identity in layout.items() if identity}
            with closing(self._changed_paths(watched)) as changes:
                for paths in changes:
                    self._read_changed(paths)
                    sweep.do_if_due()
                    roles.do_if_due()
                    self._tell(ready=True, hosts_found=found)
                    # A folder that is deleted and made again may get its old inode, but not its old watch.
                    moved = self._layout() != layout or not watched.isdisjoint(paths)
                    if moved or not wanted() or _identity(str(self._path)) != opened:
                        break

    def _find_roots(self) -> dict[Host, list[str]]:
        return {host: [str(root) for root in host.log_roots(self._context)] for host in HOSTS.values()}

    def _layout(self) -> dict[str, int | None]:
        """The folders to watch, and whether each is there."""
        if (isolated := self._context.isolated_folders()) != self._isolated:
            self._isolated, self._roots = isolated, self._find_roots()
        roots = [root for roots in self._roots.values() for root in roots]
        return {folder: _identity(folder) for folder in (*roots, *self._links)}

    def _changed_paths(self, folders: set[str]) -> Generator[set[str], None, None]:
        """Yields at least once a tick."""
        if folders:
            import watchfiles

            with suppress(OSError, RuntimeError):
                for changes in watchfiles.watch(
                    *folders,
                    watch_filter=None,
                    debounce=30,
                    step=30,  # A change is reported after one to two steps; each step is a wake-up.
                    rust_timeout=TICK_MS,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                ):
                    self._pulse = structs.replace(self._pulse, polling=False)
                    yield {path for _, path in changes}
        poll = _Chore(self._read_everything, 1, 0.05)
        while True:
            yield set()
            self._pulse = structs.replace(self._pulse, polling=bool(folders))
            time.sleep(TICK_MS / 1000)
            if folders:
                poll.do_if_due()

    def _read_everything(self) -> None:
        refresh = Refresh(self._context, self._index)
        refresh.note_everything()
        self._links = refresh.links
        self._apply(refresh)

    def _read_changed(self, paths: set[str]) -> None:
        if not paths:
            return
        refresh = Refresh(self._context, self._index)
        for host, roots in self._roots.items():
            changes = changes_for(host, roots, paths, self._links)
            refresh.note_logs(host, changes.logs)
            refresh.note_folders(host, changes.folders)
        known = tuple(f"{found}/" for found in self._links.values())
        self._links |= {
            real: found
            for real, found in refresh.links.items()
            if os.path.islink(found) or not f"{found}/".startswith(known)
        }
        self._apply(refresh)

    def _apply(self, refresh: Refresh) -> None:
        refresh.apply(None if self._pulse.ready else lambda done, total: self._tell(logs_read=done, logs_to_read=total))

    def _follow_roles(self) -> None:
        refresh = Refresh(self._context, self._index)
        refresh.follow_role_files()
        self._launched = refresh.note_launches(self._launched)
        refresh.apply()
        self._read_pins()

    def _read_pins(self) -> None:
        book, workspace = RoleBook(self._context), str(self._workspace)
        stamp = [book.stamp(host, workspace) for host in HOSTS.values()]
        if stamp != self._pins_stamp:
            self._pins_stamp = stamp
            pins: dict[Body, dict[str, Pin]] = {}
            for body, role in ROLE_OF.items():
                for host in HOSTS.values():
                    if (pin := book.current(host, workspace, host.role_id(role)).pin).model:
                        pins.setdefault(body, {})[host.name] = pin
            self._tell(pins=pins)

    def _tell(self, **news: Any) -> None:
        self._pulse = structs.replace(self._pulse, **news)
        # Another process may have done the reading, which only data_version shows.
        state = (self._pulse, self._index.total_changes, self._index.execute("PRAGMA data_version").fetchone())
        if state != self._sent:
            self._sent = state
            self._send(self._pulse)


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _print(pulse: Pulse) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(pulse) + b"\n")
    sys.stdout.buffer.flush()


def main() -> None:
    gc.set_threshold(100_000)
    os.nice(5)  # Keys come first.
    workspace, parent = Path(sys.argv[1]), int(sys.argv[2])
    try:
        Follower(Context.of_process(), workspace, _print).run(lambda: os.getppid() == parent)
    except BrokenPipeError:
        os._exit(0)
    except Exception as error:  # noqa: BLE001 - shown on the screen in place of a traceback
        _print(Pulse(failure=as_utf8(explain(error))))


if __name__ == "__main__":
    main()
