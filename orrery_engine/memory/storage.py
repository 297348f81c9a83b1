"""Moving every project's memory to another folder."""

import filecmp
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from orrery_engine.core.context import Context, is_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.memory import settings as stored
from orrery_engine.memory import syncthing
from orrery_engine.memory.projects import require_allowed

_PROJECT_FOLDER = re.compile(r".+-[0-9a-f]{16}")


def move(context: Context, chosen: Path | None) -> int:
    """To the default for None. Copies, switches, and only then removes, so an interruption loses nothing.

    Gives the number of files moved.
    """
    require_allowed(context)
    with stored.changing(context) as settings:
        default = stored.default_store(context).resolve()
        source, target = Path(settings.storage or default).resolve(), (context.cwd / (chosen or default)).resolve()
        folders = [each for each in source.glob("*") if _PROJECT_FOLDER.fullmatch(each.name) and each.is_dir()]
        if not str(target).isprintable() or any(target.is_relative_to(folder) for folder in folders):
            raise OrreryError(f"The memory cannot be kept in {target}.", "Choose a plainly named folder outside it.")
        if chosen and target == context.workspace(None) and is_git_root(target):
            cause = f"{target} is this project, and the folder would hold every project's memory."
            raise OrreryError(cause, "Name a folder elsewhere, or one inside it.")
        if source == target:
            folders = []
        elif syncthing.is_running(context):  # It would take the move for a deletion, and pass that on.
            raise OrreryError("The memory cannot move while sync runs.", "Run `orrery sync daemon --stop` first.")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        originals = sorted([*folders, *(path for each in folders if _is_folder(each) for path in each.rglob("*"))])
        for path in originals:
            _copy(path, target / path.relative_to(source))
        if originals and source.stat().st_dev != target.stat().st_dev:
            os.sync()  # Far quicker than once for each file.
        settings.storage = None if target == default else str(target)
        stored.save(context, settings)
        return sum(map(_remove, reversed(originals)))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _copy(path: Path, copy: Path) -> None:
    if _is_folder(path):
        copy.mkdir(mode=0o700, exist_ok=True)
    elif os.path.lexists(copy):
        if copy.is_symlink() or path.is_symlink() or not filecmp.cmp(path, copy, shallow=False):
            _copy(path, copy.with_stem(f"{copy.stem}-moved"))
    elif path.is_symlink():
        copy.symlink_to(os.path.realpath(path))
    else:
        try:
            os.link(path, copy)
        except OSError:  # Another file system.
            os.replace(shutil.copy2(path, copy.with_name(".moving")), copy)


def _remove(path: Path) -> bool:
    """Whether it was a file. A folder stays if something new has appeared in it."""
    if not _is_folder(path):
        path.unlink()
        return True
    with suppress(OSError):
        path.rmdir()
    return False
