"""A run's working tree, and the files in which Orrery keeps what it has seen there."""

import re
from functools import cached_property
from pathlib import Path

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.runs.records import Contents, Run, digest_of
from orrery_engine.runs.spec import Lane
from orrery_engine.runs.territory import Territory
from orrery_engine.runs.tree.git import Git, names
from orrery_engine.runs.tree.snapshot import Change, Snapshot, compare, take

_LITTER = re.compile(
    r"(?:^|/)(?:(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.nyc_output|node_modules/\.(?:cache|vite))/"
    r"|(?:\.coverage(?:\.[^/]+)?|\.DS_Store|\.eslintcache|\.[^/]+\.sw[a-p]|\.#[^/]+|[^/]+~)$)"
)


def is_litter_name(path: str) -> bool:
    return _LITTER.search(path) is not None


def run_folder(context: Context, run_id: str) -> Path:
    return context.state / "runs" / run_id


def diff_file(context: Context, run_id: str, contents: Contents) -> Path:
    return run_folder(context, run_id) / "diffs" / f"{digest_of(contents)[:16]}.patch"


class Site:
    def __init__(self, context: Context, run: Run) -> None:
        self.context, self.run = context, run
        self.git = Git(context, Path(run.folder))
        self.territory = Territory(run.spec.files, run.hooks)
        self.folder = run_folder(context, run.id)
        self.kept = self.folder / "before"  # Files as they were when it opened, where git alone could not tell.

    @cached_property
    def opening(self) -> Snapshot:
        return Snapshot.load(self.folder / "opening.json")

    @cached_property
    def baseline(self) -> Snapshot:
        """Luna's worktree starts from the commit alone."""
        return Snapshot({"": self.opening.heads[""]}) if self.run.lane is Lane.LUNA else self.opening

    def last_seen(self) -> Snapshot:
        path = self.folder / "latest.json"
        return Snapshot.load(path) if path.exists() else self.baseline

    def look(self, *, remember: bool = True) -> Snapshot:
        """At the whole tree."""
        snapshot = take(self.git, self.last_seen(), self.territory.named)
        if remember:
            snapshot.save(self.folder / "latest.json")
        return snapshot

    def own_changes(self) -> dict[str, Change]:
        """Quicker than a look at the whole tree."""
        now = take(self.git, self.last_seen().only(self.territory), self.territory.named, self.territory.roots)
        changes = compare(self.git, self.baseline.only(self.territory), now)
        contents, excluded = self.run.contents, self.run.by_products
        return {
            path: change
            for path, change in changes.items()
            if path in self.territory and (path in contents or not (path in excluded or self.is_litter(path, change)))
        }

    def edits_since_verified(self) -> list[str]:
        present, verified = {path: change.after for path, change in self.own_changes().items()}, self.run.contents
        return sorted({path for path, _ in present.items() ^ verified.items()})

    def steps_from_the_commit(self) -> dict[str, Change]:
        """What Sol saw of each file: from the commit on which the run opened to its verified contents."""
        loose, changes = self.baseline.loose, compare(self.git, self.baseline, self.last_seen())
        return {
            path: Change(loose[path].committed if path in loose else changes[path].before, entry)
            for path, entry in self.run.contents.items()
        }

    def left(self) -> dict[str, Change] | None:
        """What a stopped run had changed, if that could be recorded."""
        path = self.folder / "left.json"
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Change]) if path.exists() else None

    @cached_property
    def _ignored_at_first(self) -> tuple[str, ...]:
        return tuple(f"{name.rstrip('/')}/" for name in names((self.folder / "ignored").read_bytes()))

    def is_litter(self, path: str, change: Change) -> bool:
        """Untracked, and a cache, an editor's file, or one of the user's that git ignored when the run opened."""
        loose = self.baseline.loose.get(path)
        untracked = change.before is None or (loose is not None and loose.committed is None)
        return (
            untracked
            and path not in self.territory.named
            and (is_litter_name(path) or f"{path}/".startswith(self._ignored_at_first))
        )
