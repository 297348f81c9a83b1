"""Puts a stopped run's files back as they were when it opened."""

import os
import shutil
import tempfile
from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.runs.progress import due, record
from orrery_engine.runs.records import Reverted, Run, State
from orrery_engine.runs.site import Site
from orrery_engine.runs.tree import contents
from orrery_engine.runs.tree.git import Git, is_gitlink
from orrery_engine.runs.tree.snapshot import Change, compare


class Reversal(Struct, frozen=True):
    changes: dict[str, Change]  # As the run left them.
    refused: list[str]  # Edited since it stopped, or too large for a copy to have been kept.


def plan_revert(context: Context, run_id: str) -> Reversal:
    run = due(context, run_id)
    site = Site(context, run)
    if run.state is not State.STOPPED:
        next_step = "Stop it first." if run.is_open else "Undo an accepted change with git."
        raise OrreryError(f"Only a stopped run can be reverted, and {run.id} is not one.", next_step)
    if (left := site.left()) is None:
        raise OrreryError(f"What {run.id} left could not be recorded when it stopped.", "Put its files back with git.")
    present = compare(site.git, site.baseline, site.look(remember=False))

    def can_go_back(path: str, change: Change) -> bool:
        loose = site.baseline.loose.get(path)
        is_known = loose is None or change.before in (None, loose.committed) or os.path.lexists(site.kept / path)
        return is_known and present.get(path) == change and not any(map(is_gitlink, change))

    changes = {path: change for path, change in left.items() if can_go_back(path, change)}
    return Reversal(changes, [path for path in left if path in present and path not in changes])


def revert(context: Context, run_id: str, previewed: Reversal) -> Path:
    """Only on a person's word. Gives the folder that keeps what was replaced."""
    if plan_revert(context, run_id) != previewed:
        raise OrreryError("The files have changed since the preview.", "Preview again.")
    run = due(context, run_id)
    site, changes = Site(context, run), previewed.changes
    backup = site.folder / f"reverted-{len(run.events)}"
    with tempfile.TemporaryDirectory(dir=site.folder) as originals:
        before = {path: change.before for path, change in changes.items()}
        contents.write_out(
            Git(context, site.git.root, run_filters=True), site.baseline, site.kept, before, Path(originals)
        )
        replaced = [path for path, change in changes.items() if change.after]
        for path in replaced:  # An interrupted revert may have begun this backup.
            (backup / path).unlink(missing_ok=True)
        contents.copy_files(site.git.root, replaced, backup)
        for path in (path for path, entry in before.items() if entry is None):
            (site.git.root / path).unlink()
            _remove_emptied_folders(site.git.root, path)
        for path in filter(before.get, before):
            _replace(Path(originals) / path, site.git.root / path, run)
    record(context, run, Reverted(at=context.now(), paths=list(changes)))
    return backup


def _replace(original: Path, target: Path, run: Run) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.parent.resolve() != target.parent:
        raise OrreryError(f"{target.parent} has become a link.", "Remove the link, then revert again.")
    draft = target.with_name(f".orrery-{run.id}")
    shutil.copy(original, draft, follow_symlinks=False)
    os.replace(draft, target)


def _remove_emptied_folders(root: Path, path: str) -> None:
    for folder in Path(path).parents[:-1]:
        if any((root / folder).iterdir()):
            return
        (root / folder).rmdir()
