"""Confinement on Linux."""

import json
import os
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from orrery_engine.core.errors import OrreryError
from orrery_engine.runs.confinement.view import View, access_to

NETWORK = "has no network but a loopback of its own"

# Not the user's PATH: it may lead into the workspace, where a command could leave a `bwrap` for the next.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_SECONDS_TO_END = 5


def _program() -> list[str]:
    return [shutil.which("bwrap", path=_SYSTEM_PATH) or "/usr/bin/bwrap", *_ISOLATION, *_SYSTEM]


@cache
def obstacle() -> str | None:
    try:
        probe = subprocess.run(
            [*_program(), "/bin/sh", "-c", ":"], env={}, input="", capture_output=True, text=True, timeout=10
        )
    except FileNotFoundError:
        return "bubblewrap is not installed"
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start: {error}"
    return f"bubblewrap fails: {' '.join(probe.stderr.split())}" if probe.returncode else None


@contextmanager
def wrapper(view: View, private: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    layers = dict(view.layers)
    for path in sorted({_mount_point(path, view.workspace) for path in view.protected}):
        if access_to(path, layers) == "write":
            layers[path] = "read"
    # A mount point cannot be renamed.
    for path in (*view.protected, *view.protected_links):
        for parent in path.parents:
            if view.workspace in parent.parents and access_to(parent, layers) == "write":
                layers[parent] = "write"
    sockets = {path for path in _sockets() if access_to(path, layers) != "hidden"}
    layers |= dict.fromkeys(sockets, "hidden")

    argv = _program()
    for path, access in sorted(layers.items()):
        if access != "hidden":
            argv += ["--bind" if access == "write" else "--ro-bind", str(path), str(path)]
        elif os.path.isdir(path):
            argv += ["--tmpfs", str(path)]
        elif access_to(path.parent, layers) != "hidden":
            argv += ["--ro-bind", os.devnull, str(path)]
    for link in view.hidden_links:
        argv += ["--symlink", os.readlink(link), str(link)]
    mount_points = sorted(path for path in layers if view.workspace in path.parents)
    report = private / "sandbox.json"
    argv = ["/bin/sh", "-c", 'exec "$@" 9>"$0"', str(report), *argv, "--info-fd", "9"]
    with _placeholders(mount_points, private / "placeholders"), _restoring(view.protected_links):
        try:
            yield [*argv, "--chdir", str(view.workspace), "--"], {"TMPDIR": "/tmp"}
        finally:
            _await_last_process(report)


def _await_last_process(report: Path) -> None:
    """Processes outlive bwrap by a moment, enough to write where a placeholder was. Their init is the last to end."""
    deadline = time.monotonic() + _SECONDS_TO_END
    with suppress(FileNotFoundError, ProcessLookupError, json.JSONDecodeError):
        status = Path(f"/proc/{json.loads(report.read_bytes())['child-pid']}/status")
        while b"State:\tZ" not in status.read_bytes() and time.monotonic() < deadline:
            time.sleep(0.001)
    report.unlink(missing_ok=True)


def _mount_point(path: Path, workspace: Path) -> Path:
    # An uninitialised submodule is protected whole: an empty `.git` in it would make `git status` fail.
    if path.name == ".git" and path.parent != workspace and not os.path.exists(path):
        path = path.parent
    return next((parent for parent in path.parents if os.path.isfile(parent)), path)


def _sockets() -> Iterator[Path]:
    """A socket with a path answers across network namespaces, and on a read-only mount."""
    rows = (row.split(maxsplit=7) for row in Path("/proc/net/unix").read_bytes().splitlines())
    for name in {os.fsdecode(row[7]) for row in rows if len(row) == 8 and row[7].startswith(b"/")}:
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(name).st_mode) and not name.startswith(("/dev/", "/proc/")):
                yield Path(name).resolve()


@contextmanager
def _placeholders(paths: list[Path], note: Path) -> Iterator[None]:
    """Only what exists can be mounted on. Git does not see an empty folder, and the note outlasts a crash."""
    _remove_noted(note)
    missing = [path for path in paths if not os.path.lexists(path)]
    note.write_bytes(b"\0".join(map(os.fsencode, missing)))
    try:
        for path in missing:
            path.mkdir()
        yield
    finally:
        _remove_noted(note)


def _remove_noted(note: Path) -> None:
    with suppress(FileNotFoundError):
        for name in reversed(note.read_bytes().split(b"\0")):
            with suppress(OSError):  # What somebody has filled meanwhile is theirs.
                os.rmdir(name)
        note.unlink()


@contextmanager
def _restoring(links: set[Path]) -> Iterator[None]:
    """A link cannot be mounted on, so one that was replaced is put back."""
    targets = {link: os.readlink(link) for link in links}
    try:
        yield
    finally:
        changed = [link for link, target in targets.items() if not link.is_symlink() or os.readlink(link) != target]
        for link in changed:
            if os.path.lexists(link):
                link.rename(Path(tempfile.mkdtemp(prefix="orrery-rejected-", dir=link.parent), "replacement"))
            link.symlink_to(targets[link])
        if changed:
            raise OrreryError(
                f"The command replaced a protected link, which is back in place: {', '.join(map(str, changed))}.",
                "Look at the command, and at any orrery-rejected-* folder beside the link.",
            )
