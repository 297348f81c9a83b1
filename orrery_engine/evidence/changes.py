"""Works out what to read again from the paths that the system reports as changed."""

import os
from collections.abc import Iterable, Mapping

from msgspec import Struct

from orrery_engine.hosts.base import Host
from orrery_engine.hosts.log_file import COMPRESSED


class Changes(Struct):
    logs: list[str] = []
    folders: list[tuple[str, int]] = []  # With their depth below the log root.


def changes_for(host: Host, roots: list[str], paths: Iterable[str], links: Mapping[str, str]) -> Changes:
    logs: set[str] = set()
    folders: dict[str, int] = {}
    for path in {alias for reported in paths for alias in _aliases(reported, links)}:
        root = next((root for root in roots if path.startswith(f"{root}/")), None)
        if root is None:
            continue
        *steps, name = path[len(root) + 1 :].split("/")
        if not all(host.may_hold_logs(step, depth) for depth, step in enumerate(steps, 1)):
            continue
        if not host.is_log(name, len(steps) + 1):
            # A file in a brand-new folder may have come before the folder was watched.
            if host.may_hold_logs(name, len(steps) + 1):
                folders[path] = len(steps) + 1
        elif path.endswith(COMPRESSED) or not os.path.exists(path):  # Its twin may have to take its place.
            folders[os.path.dirname(path)] = len(steps)
        else:
            logs.add(path)
    covered = tuple(f"{folder}/" for folder in folders)
    return Changes(
        [log for log in logs if not log.startswith(covered)],
        [(folder, depth) for folder, depth in folders.items() if not folder.startswith(covered)],
    )


def _aliases(path: str, links: Mapping[str, str]) -> list[str]:
    """Watches are set on real paths; the index knows a log by the path under which it was found."""
    return [found + path[len(real) :] for real, found in links.items() if path.startswith(f"{real}/")] or [path]
