"""Whose each change is: the run's own, the worker's straying, another run's, or nobody's yet."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable
from orrery_engine.evidence.survey import is_utf8
from orrery_engine.runs import store
from orrery_engine.runs.finding import written_by
from orrery_engine.runs.flags import flags_in
from orrery_engine.runs.records import Proved, Scoped
from orrery_engine.runs.site import Site, diff_file
from orrery_engine.runs.spec import Lane
from orrery_engine.runs.tree import contents
from orrery_engine.runs.tree.git import is_gitlink
from orrery_engine.runs.tree.snapshot import Change, Snapshot, compare

MOST_UNSEEN_WRITES = 50


def examine_scope(site: Site, now: Snapshot) -> Scoped:
    run, changes = site.run, compare(site.git, site.baseline, now)
    if odd := next((path for path in changes if not is_utf8(path)), None):
        raise OrreryError(f"The name of {printable(odd)} is not valid UTF-8.", "Rename or remove it.")
    proofs = proved.proofs if (proved := run.last(Proved)) else []
    agents = [agent for proof in proofs for agent in (proof.observed, *proof.handed_to) if agent]
    written, is_excused, from_checks = written_by(agents, run.folder), excuses(site), run.by_products
    own: dict[str, Change] = {}
    strays, unclaimed, by_products = [], [], []
    for path, change in changes.items():
        left_behind = path in from_checks or site.is_litter(path, change)
        if left_behind and path not in written:
            by_products.append(path)
        elif path in site.territory:
            own[path] = change
        elif path in written:
            strays.append(path)
        elif not is_excused(path, change):
            unclaimed.append(path)
    present = {path: change.after for path, change in own.items()}
    return Scoped(
        at=site.context.now(),
        contents=present,
        strays=strays,
        unclaimed=unclaimed,
        by_products=by_products,
        unseen_writes=_unseen(site, now, written - changes.keys()),
        flags=flags_in(_save_diffs(site, own), present, run.spec.verification),
        worker_could_write=any(agent.writes or agent.unconfined_commands for agent in agents),
    )


def excuses(site: Site) -> Callable[[str, Change], bool]:
    """Tells the outside changes that a person has claimed, or that belong to a run that was open meanwhile."""
    run, claimed = site.run, site.run.claimed
    if run.lane is Lane.LUNA:  # The app may carry the user's uncommitted edits into the worktree.
        carried = {path: loose.present for path, loose in site.opening.loose.items()}
        return lambda path, change: path in claimed or carried.get(path, "") == change.after
    others = []
    for other in store.open_at_or_after(site.context, run.workspace, run.opened):
        if other.id != run.id and other.lane is not Lane.LUNA:
            theirs = Site(site.context, other)
            # What changed before the other run opened is not its work.
            earlier = compare(site.git, site.opening, theirs.opening) if other.opened > run.opened else {}
            others.append((theirs.territory, other.by_products, earlier))

    def is_excused(path: str, _: Change) -> bool:
        return path in claimed or any(
            path in left_behind or (path in territory and path not in earlier)
            for territory, left_behind, earlier in others
        )

    return is_excused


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
