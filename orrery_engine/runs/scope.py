"""Whose each change is: the run's own, the worker's straying, another run's, or nobody's yet."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import is_utf8, listed, printable
from orrery_engine.runs import store
from orrery_engine.runs.finding import written_by
from orrery_engine.runs.flags import flags_in, is_test_file
from orrery_engine.runs.records import Checked, Edited, Scoped
from orrery_engine.runs.site import Site, diff_file
from orrery_engine.runs.spec import Lane
from orrery_engine.runs.tree import contents
from orrery_engine.runs.tree.git import is_gitlink
from orrery_engine.runs.tree.snapshot import Change, Snapshot, compare

MOST_UNSEEN_WRITES = 50


def examine_scope(site: Site, now: Snapshot, made_by_checks: Collection[str] = ()) -> Scoped:
    run, changes = site.run, compare(site.git, site.baseline, now)
    if odd := next((path for path in changes if not is_utf8(path)), None):
        raise OrreryError(f"The name of {printable(odd)} is not valid UTF-8.", "Rename or remove it.")
    written, is_excused = written_by(run.workers, run.folder), excuses(site)
    from_checks, claimed = run.by_products.union(made_by_checks), run.claimed
    own: dict[str, Change] = {}
    strays, unclaimed, by_products, of_other_runs = [], [], [], []
    for path, change in changes.items():
        if path in claimed:
            continue
        if (path in from_checks or site.is_litter(path, change)) and path not in written:
            by_products.append(path)
        elif path in site.territory:
            own[path] = change
        elif path in written:
            strays.append(path)
        elif is_excused(path, change):
            of_other_runs.append(path)
        else:
            unclaimed.append(path)
    present = {path: change.after for path, change in own.items()}
    later = [path for path in own if _is_newer_than_the_work(site, path)]
    flags = flags_in(_save_diffs(site, own), present, run.spec.verification)
    named_tests = filter(is_test_file, site.territory.named - own.keys())
    if unwritten := [path for path in named_tests if not os.path.lexists(site.git.root / path)]:
        flags.append(f"in the specification, and never written: {listed(unwritten)}")
    noted = {path for event in run.each(Edited) for path in event.paths}.union(
        *(e.rewritten for e in run.each(Checked))
    )
    if unnoted := set(later) - noted:
        flags.append(f"changed after the worker had ended: {listed(unnoted)}")
    ran_commands = any(agent.unconfined_commands for agent in run.workers)
    return Scoped(
        at=site.context.now(),
        contents=present,
        strays=strays,
        unclaimed=unclaimed,
        by_products=by_products,
        of_other_runs=of_other_runs if run.lane is not Lane.LUNA else [],
        unseen_writes=_unseen(site, now, written - changes.keys()),
        flags=flags,
        worker_could_write=bool(written & own.keys()) or (ran_commands and not set(own) <= set(later) - noted),
    )


def maybe_from_checks(site: Site, scoped: Scoped, now: Snapshot) -> list[str]:
    """Unexplained untracked files that appeared while the worker ran commands, if nothing else is wrong."""
    asked = {path for earlier in site.run.each(Scoped) for path in earlier.unclaimed}
    if scoped.strays or not scoped.contents or not any(agent.unconfined_commands for agent in site.run.workers):
        return []
    untracked = (path for path in scoped.unclaimed if path in now.loose and now.loose[path].committed is None)
    return [path for path in untracked if path not in asked and not _is_newer_than_the_work(site, path)]


def excuses(site: Site) -> Callable[[str, Change], bool]:
    """Tells the outside changes that a person has claimed, or that are the work of a run that was open meanwhile."""
    run, claimed = site.run, site.run.claimed
    if run.lane is Lane.LUNA:  # The app may carry the user's uncommitted edits into the worktree.
        carried = {path: loose.present for path, loose in site.opening.loose.items()}
        return lambda path, change: path in claimed or carried.get(path, "") == change.after
    others = [
        _excuses_of(site, Site(site.context, other))
        for other in store.open_at_or_after(site.context, run.workspace, run.opened)
        if other.id != run.id and other.lane is not Lane.LUNA
    ]
    return lambda path, change: path in claimed or any(is_theirs(path, change) for is_theirs in others)


def _excuses_of(site: Site, other: Site) -> Callable[[str, Change], bool]:
    # What changed before the other run opened is not its work, nor is what changed after it ended.
    earlier = compare(site.git, site.opening, other.opening) if other.run.opened > site.run.opened else {}
    left = other.left() or {path: Change(entry, entry) for path, entry in other.run.contents.items()}
    by_products = other.run.by_products

    def is_theirs(path: str, change: Change) -> bool:
        owned = path in other.territory if other.run.is_open else change.after in left.get(path, ())
        return path in by_products or (owned and path not in earlier)

    return is_theirs


def _is_newer_than_the_work(site: Site, path: str) -> bool:
    ended = max((agent.updated.timestamp() for agent in site.run.workers if agent.updated), default=0.0)
    file = site.git.root / path
    return os.path.lexists(file) and file.lstat().st_mtime > ended + 0.001


def _unseen(site: Site, now: Snapshot, written: set[str]) -> list[str]:
    root = site.git.root
    existing = sorted(path for path in written if os.path.isfile(root / path))
    unseen = [path for path in existing if path.startswith(("/", ".git/"))]
    for prefix in now.heads:
        inside = [path[len(prefix) :] for path in existing if path not in unseen and now.repository_of(path) == prefix]
        if inside:
            ignored = site.git.below(prefix).ignored(inside)
            unseen += [prefix + path for path in ignored if prefix + path not in site.territory.named]
    return unseen[:MOST_UNSEEN_WRITES]


def _save_diffs(site: Site, own: dict[str, Change]) -> str:
    """The worker's change, and beside it what was uncommitted in the same files before: a receipt covers both."""
    path = diff_file(site.context, site.run.id, {name: change.after for name, change in own.items()})
    path.parent.mkdir(exist_ok=True)
    before = {name: change.before for name, change in own.items()}
    committed = {name: site.baseline.loose[name].committed for name in own if name in site.baseline.loose}
    committed = {name: entry for name, entry in committed.items() if entry != before[name]}
    with tempfile.TemporaryDirectory(dir=site.folder) as scratch:
        sides = Path(scratch)
        contents.write_out(site.git, site.baseline, site.kept, before, sides / "a")
        files = (name for name, change in own.items() if change.after and not is_gitlink(change.after))
        contents.copy_files(site.git.root, files, sides / "b")
        diff = contents.diff_of(site.git, sides)
        diff += "".join(
            f"Submodule {name}: {change.before} -> {change.after}\n"
            for name, change in own.items()
            if is_gitlink(change.before) or is_gitlink(change.after)
        )
        earlier = ""
        if committed:
            for side in "ab":
                shutil.rmtree(sides / side)
            contents.check_out(site.git, site.baseline, committed, sides / "a")
            contents.copy_files(site.kept, (name for name in committed if before[name]), sides / "b")
            earlier = contents.diff_of(site.git, sides)
    path.write_text(diff, encoding="utf-8", newline="")
    path.with_suffix(".earlier").write_text(earlier, encoding="utf-8", newline="")
    return diff
