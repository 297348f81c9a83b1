"""Calls git so that it runs nothing that the repository configures, and leaves the user's index alone."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from orrery_engine.core.context import Context, require_folder
from orrery_engine.core.errors import OrreryError

Entry = str | None  # Git's mode and object id, with a space between. None where there is no file.
GITLINK = "160000"
_INERT = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.quotePath": "false",
    "protocol.allow": "never",
}
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


class Git:
    def __init__(self, context: Context, root: Path, *, run_filters: bool = False) -> None:
        """`run_filters` is only for what a person asks for."""
        self.context, self.root, self._run_filters = context, root, run_filters
        self._env = {k: v for k, v in context.child_env().items() if not k.startswith("GIT_") or k in _USERS_OWN} | {
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_CEILING_DIRECTORIES": str(root.parent),
            "LC_ALL": "C",
        }

    def below(self, prefix: str) -> "Git":
        return Git(self.context, self.root / prefix, run_filters=self._run_filters) if prefix else self

    @cached_property
    def config(self) -> dict[str, str]:
        listing = self._finish(self._spawn(("config", "--list", "-z"), self._env, None), None, (0,))
        return dict(entry.partition("\n")[::2] for entry in names(listing))

    def __call__(
        self, *arguments: str, stdin: bytes | None = None, index: str = "", ok: tuple[int, ...] = (0,)
    ) -> bytes:
        env = self._inert_env | ({"GIT_INDEX_FILE": index} if index else {})
        return self._finish(self._spawn(arguments, env, stdin), stdin, ok)

    def line(self, *arguments: str) -> str:
        """Empty if git has no answer."""
        return os.fsdecode(self(*arguments, ok=(0, 1, 128))).strip()

    def ignored(self, paths: Iterable[str], *options: str) -> list[str]:
        """At or below these paths, the files that git neither tracks nor would."""
        return names(self("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *options, "--", *paths))

    def empty_tree(self) -> str:
        return self("hash-object", "-t", "tree", "--stdin", stdin=b"").decode().strip()

    def common_folder(self) -> str:
        """The same for all of a repository's worktrees."""
        return os.path.realpath(self.root / os.fsdecode(self("rev-parse", "--git-common-dir")).strip())

    @contextmanager
    def scratch_index(self, entries: Mapping[str, Entry]) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            rows = joined(f"{entry}\t{path}" for path, entry in entries.items() if entry)
            self("update-index", "-z", "--index-info", stdin=rows, index=f"{folder}/index")
            yield f"{folder}/index"

    @cached_property
    def _inert_env(self) -> dict[str, str]:
        filters = set() if self._run_filters else {key.rpartition(".")[0] for key in self.config}
        settings = _INERT | {
            f"{section}.{key}": value
            for section in filters
            if section.startswith("filter.")
            for key, value in (("clean", ""), ("smudge", ""), ("process", ""), ("required", "false"))
        }
        env = self._env | {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return env

    def _spawn(self, arguments: tuple[str, ...], env: dict[str, str], stdin: bytes | None) -> subprocess.Popen[bytes]:
        require_folder(self.root)
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *arguments],
                cwd=self.root,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise OrreryError("git is not on PATH.", "Install it.") from None

    def _finish(self, process: subprocess.Popen[bytes], stdin: bytes | None, ok: tuple[int, ...]) -> bytes:
        output, complaint = process.communicate(stdin)
        if process.returncode not in ok:
            said = complaint.decode(errors="replace").strip().splitlines()
            raise OrreryError(f"git failed in {self.root}: {said[0] if said else process.returncode}.", "Mend that.")
        return output


def names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def entry_of(mode: str, blob: str) -> Entry:
    return f"{mode} {blob}" if mode.strip("0") else None


def raw_differences(output: bytes) -> dict[str, tuple[Entry, Entry]]:
    """From `--raw -z --no-renames`: each path, before and after."""
    fields = names(output)
    rows = ((head[1:].split(), path) for head, path in zip(fields[::2], fields[1::2], strict=True))
    return {path: (entry_of(row[0], row[2]), entry_of(row[1], row[3])) for row, path in rows}


def is_gitlink(entry: Entry) -> bool:
    return entry is not None and entry.startswith(GITLINK)
