"""What tells one project from another, wherever it lies. Each mark is a hash, and nothing is written to get it."""

import hashlib
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from orrery_engine.core.context import Context, is_git_root, up_to_git_root

_URL = re.compile(r"[a-z+]+://(?:.*@)?(\[.*?\]|[^/:]+)(?::\d*)?(/.*)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?([^/:]+):(?!//)(.*)")


class Marks(NamedTuple):
    root: Path  # The main checkout.
    history: list[str]  # The first commit and the remote: the same on every machine.
    places: list[str]  # The folder itself, and a local one that it was cloned from.

    @property
    def all(self) -> list[str]:
        return self.history + self.places


def marks_of(context: Context, workspace: Path) -> Marks:
    top = up_to_git_root(workspace)[-1]
    if not is_git_root(top) or not (common := git(context, top, "rev-parse", "--git-common-dir")):
        return Marks(top, [], [_place(context, top)])
    folder = (top / common).resolve()
    root = folder.parent if folder.name == ".git" else folder
    history, places = [], [_place(context, root)]
    is_shallow = (folder / "shallow").exists()  # Its oldest commit is only where the clone was cut.
    if not is_shallow and (first := git(context, top, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")):
        history.append(digest("commit", first))
    remotes = git(context, top, "remote").split()
    if remotes and (url := git(context, top, "remote", "get-url", "origin" if "origin" in remotes else remotes[0])):
        if address := address_of(url):
            history.append(digest("remote", address))
        elif os.path.isdir(source := root / url.removeprefix("file://").removesuffix("/.git")):
            places.append(_place(context, source))
    return Marks(root, history, places)


def address_of(url: str) -> str | None:
    """The same over ssh and https, and without credentials. None for a local folder."""
    found = _URL.fullmatch(url.partition("?")[0]) or _SCP.fullmatch(url)
    return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}".lower() if found else None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


def git(context: Context, folder: Path, *arguments: str) -> str:
    """Only for questions that run no hook, filter or monitor."""
    return _answer(context, "git", "-c", "protocol.allow=never", "-C", str(folder), *arguments)


def _place(context: Context, folder: Path) -> str:
    """An inode survives a move. It is also soon used again, which the time of birth tells apart."""
    status = folder.stat()
    born = str(getattr(status, "st_birthtime", "")) or _answer(context, "stat", "-L", "-c", "%.9W", str(folder))
    return digest("place", str(status.st_ino), born if re.match("[1-9]", born) else str(folder.resolve()))


def _answer(context: Context, *command: str) -> str:
    """Empty if there is none."""
    env = {name: value for name, value in context.child_env().items() if not name.startswith("GIT_")} | {"LC_ALL": "C"}
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()
