"""Finds a host's log files."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from orrery_engine.core.text import is_utf8, printable
from orrery_engine.hosts.base import Host
from orrery_engine.hosts.log_file import COMPRESSED


class Survey:
    """The logs below some folders, following links, and the places that could not be looked at."""

    def __init__(self, host: Host, deepest: int) -> None:
        self._host, self._deepest = host, deepest
        self.logs: list[str] = []
        self.problems: dict[str, str] = {}
        self.links: dict[str, str] = {}  # A linked folder's real path, and the path under which it was found.

    @classmethod
    def of(cls, host: Host, folders: Iterable[tuple[str, int]], deepest: int = sys.maxsize) -> "Survey":
        """Each folder comes with its depth below the log root."""
        survey = cls(host, deepest)
        queue = list(folders)
        walked: list[str] = []
        for folder, depth in queue:
            real = os.path.realpath(folder)
            if not any(f"{real}/".startswith(f"{earlier}/") for earlier in walked):
                walked.append(real)
                if real != folder:
                    survey.links[real] = folder
                survey._walk(folder, depth + 1, queue)
        # While a log is being compressed both twins exist, and only the plain one is sure to be whole.
        twins = {log + COMPRESSED for log in survey.logs}
        survey.logs = [log for log in survey.logs if log not in twins]
        return survey

    @classmethod
    def of_roots(cls, host: Host, roots: list[Path], deepest: int = sys.maxsize) -> "Survey":
        return cls.of(host, [(str(root), 0) for root in roots], deepest)

    def _walk(self, folder: str, depth: int, linked_folders: list[tuple[str, int]]) -> None:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._visit(entry, depth, linked_folders)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.problems[folder] = error.strerror or str(error)

    def _visit(self, entry: os.DirEntry[str], depth: int, linked_folders: list[tuple[str, int]]) -> None:
        is_log = self._host.is_log(entry.name, depth)
        if not is_log and (depth >= self._deepest or not self._host.may_hold_logs(entry.name, depth)):
            return
        if not entry.name.isascii() and not is_utf8(entry.name):
            self.problems[printable(entry.path)] = "its name is not valid UTF-8"
        elif is_log:
            self.logs.append(entry.path)
        elif entry.is_symlink():
            linked_folders.append((entry.path, depth))
        elif entry.is_dir():
            self._walk(entry.path, depth + 1, linked_folders)
