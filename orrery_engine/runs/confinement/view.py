"""Which files a confined command may read and write, whatever enforces it."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.hosts.adapters import ADAPTERS, PROJECT_CONFIGURATION
from orrery_engine.runs.confinement.toolchains import base_interpreter, managed_toolchains, needed_by_programs

Access = Literal["hidden", "read", "write"]

# Toolchains may be shown in personal folders, but never in secret ones.
_PERSONAL = ("/home", "/root", "/Users", "/tmp", "/var/tmp", "/var/folders", "/run", "/mnt", "/media", "/Volumes")
_PERSONAL_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "CARGO_HOME", "TMPDIR")
_SECRET = (".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".config/gh", ".config/gcloud")
_SECRET_VARIABLES = ("GNUPGHOME", "DOCKER_CONFIG", "KUBECONFIG", "GH_CONFIG_DIR", "GOOGLE_APPLICATION_CREDENTIALS")
_MOST_LINKS = 40


class View(Struct, frozen=True):
    workspace: Path
    layers: dict[Path, Access]  # Real paths. The deepest one above a file decides; with none, it can be read.
    protected: list[Path]  # In the workspace, and perhaps missing: never written, nor moved with a parent.
    protected_links: set[Path]  # Symbolic links in the workspace that lead to those.
    hidden_links: set[Path]  # Symbolic links in hidden folders that lead to something visible.


class _Trail(NamedTuple):
    end: Path
    links: tuple[Path, ...]

    def enters(self, folder: Path) -> bool:
        return any(_is_within(step, folder) for step in (self.end, *self.links))


def access_to(path: Path, layers: Mapping[Path, Access]) -> Access:
    return next((layers[step] for step in (path, *path.parents) if step in layers), "read")


def view_of(context: Context, workspace: Path, read_only: Collection[Path], cache: Path, settings: Path) -> View:
    host_homes = [adapter.home(context) for adapter in ADAPTERS.values()]
    secret = _existing(context, [context.state, *host_homes, *_SECRET], _SECRET_VARIABLES)
    personal = _existing(context, [context.home, *_PERSONAL], _PERSONAL_VARIABLES)
    personal = {folder for folder in personal if not _is_within(folder, workspace)}
    layers: dict[Path, Access] = dict.fromkeys(personal | secret, "hidden")
    layers |= {workspace: "write", cache: "write", settings: "read"}

    history = _git_folders(workspace)
    tools = [trail for trail in _tools(context, workspace, personal) if not any(map(trail.enters, secret))]
    links: set[Path] = set()
    for end, passed in sorted([*tools, *map(_follow, history)]):
        if os.path.exists(end):
            links.update(passed)
            if access_to(end, layers) == "hidden":
                layers.setdefault(end, "read")

    named = map(Path, (".git", *PROJECT_CONFIGURATION))
    guarded = [_follow(workspace / path) for path in (*named, *read_only, *history, *secret)]
    return View(
        workspace,
        layers,
        sorted({trail.end for trail in guarded if _is_within(trail.end, workspace)}),
        {link for trail in guarded for link in trail.links if _is_within(link, workspace)},
        {link for link in links if access_to(link, layers) == "hidden"},
    )


def _tools(context: Context, workspace: Path, personal: Collection[Path]) -> list[_Trail]:
    """Links in the workspace are an agent's to change, so they do not decide what else is shown."""
    paths = set(managed_toolchains(context))
    environments = {workspace / ".venv", workspace / "venv"}
    for folder in {Path(entry) for entry in context.env.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)}:
        trail = _follow(folder)
        if any(map(trail.enters, personal)) and not trail.enters(workspace):
            paths.update(needed_by_programs(folder))
        if os.path.exists(folder.parent / "pyvenv.cfg"):
            environments.add(folder.parent)
    interpreters = [_follow(path) for environment in environments for path in base_interpreter(environment)]
    return [*interpreters, *(trail for trail in map(_follow, paths) if not trail.enters(workspace))]


def _git_folders(workspace: Path) -> list[Path]:
    """Where a linked worktree or a submodule keeps its history."""
    folders = [workspace / ".git"]
    with suppress(OSError):
        folders.append(workspace / os.fsdecode(folders[-1].read_bytes()).removeprefix("gitdir: ").rstrip("\r\n"))
        folders.append(folders[-1] / os.fsdecode((folders[-1] / "commondir").read_bytes()).rstrip("\r\n"))
    return [folder for folder in folders if os.path.isfile(folder / "HEAD")]


def _existing(context: Context, paths: Iterable[str | Path], variables: Iterable[str]) -> set[Path]:
    named = [context.cwd / context.env[name] for name in variables if context.env.get(name)]
    found = {path.resolve() for path in (*named, *(context.home / path for path in paths)) if os.path.exists(path)}
    return {path for path in found if path != path.parent and not path.is_char_device()}


def _follow(path: Path) -> _Trail:
    """Like `resolve`, but keeps the links on the way."""
    end, ahead = "/", list(path.parts)
    links: list[Path] = []
    while ahead and len(links) < _MOST_LINKS:
        step = os.path.normpath(os.path.join(end, ahead.pop(0)))
        if os.path.islink(step):
            links.append(Path(step))
            ahead[:0] = Path(os.readlink(step)).parts
        else:
            end = step
    return _Trail(Path(end), tuple(links))


def _is_within(path: Path, folder: Path) -> bool:
    """`is_relative_to` raises inside, which is too slow for every pair of tool and secret."""
    return f"{path}/".startswith(f"{folder}/")
