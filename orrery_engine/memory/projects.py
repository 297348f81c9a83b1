"""From a workspace to its memory's folders. A project keeps the id that it began with, and gathers marks."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from orrery_engine.accounts.choosing import memory_folder
from orrery_engine.core.context import Context, is_git_root
from orrery_engine.memory import settings as stored
from orrery_engine.memory.marks import Marks, marks_of
from orrery_engine.memory.settings import Project, Settings
from orrery_engine.setup.surface import require_approved


class Found(NamedTuple):
    settings: Settings
    store: Path
    marks: Marks
    projects: list[Project]  # Several if they had memories before they turned out to be one.

    @property
    def project(self) -> Project:
        """The one that is written to."""
        return self.projects[0]

    @property
    def folder(self) -> Path:
        return self.store / self.project.folder


def find(context: Context, workspace: Path) -> Found:
    """Registers nothing new, and works where the state folder is read-only."""
    marks, settings = marks_of(context, workspace), stored.load(context)
    before = repr(settings)
    found = _recognise(context, settings, marks)
    if repr(settings) != before:
        with suppress(OSError), stored.changing(context) as latest:
            _recognise(context, latest, marks)
    return found


@contextmanager
def changing(context: Context, workspace: Path) -> Iterator[Found]:
    """Registers the project and makes its folder. What is changed in the settings is saved."""
    require_allowed(context)
    marks = marks_of(context, workspace)
    with stored.changing(context) as settings:
        found = _recognise(context, settings, marks)
        if found.project not in settings.projects:
            settings.projects.append(found.project)
            stored.save(context, settings)  # Before any entry, which a crash would leave without its key.
        found.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield found


def require_allowed(context: Context) -> None:
    context.refuse_launched_worker()
    require_approved(context)


def _recognise(context: Context, settings: Settings, marks: Marks) -> Found:
    store = memory_folder(context) or stored.shared_store(context, settings)
    if marks.history and not _bearing(settings, marks):
        _look_again_at_young_projects(context, settings)
    known = _bearing(settings, marks)
    for project in known:
        _learn(project, marks)
    return Found(settings, store, marks, sorted(known, key=lambda each: each.team is None) or [_new(store, marks)])


def _bearing(settings: Settings, marks: Marks) -> list[Project]:
    return [project for project in settings.projects if not project.marks.isdisjoint(marks.all)]


def _learn(project: Project, marks: Marks) -> None:
    project.marks.update(marks.all)
    if not project.has_history:
        project.last_seen, project.has_history = _as_text(marks.root), bool(marks.history)


def _look_again_at_young_projects(context: Context, settings: Settings) -> None:
    """This may be a clone of one that got its first commit after Orrery last saw it."""
    for project in settings.projects:
        if not project.has_history and is_git_root(Path(project.last_seen)):
            marks = marks_of(context, Path(project.last_seen))
            if not project.marks.isdisjoint(marks.places):
                _learn(project, marks)


def _new(store: Path, marks: Marks) -> Project:
    """Its folder may be there already, in a vault that another machine fills."""
    there = (path.name for mark in marks.all for path in sorted(store.glob(f"*-{mark}")))
    name = re.sub(r"[^\w.]+", "-", _as_text(marks.root.name))[:40].strip("-.") or "project"
    return Project(next(there, f"{name}-{marks.all[0]}"), set(marks.all), _as_text(marks.root), bool(marks.history))


def _as_text(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")
