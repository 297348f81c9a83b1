"""Where the memory is kept, the projects that have one, and whom each is shared with."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from orrery_engine.core import files
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.memory import lock

DEFAULT_LISTEN = "tcp://:22047"  # Not Syncthing's usual port, which the user's own instance may hold.


class Member(Struct):
    name: str
    addresses: list[str] = []


class Team(Struct):
    id: str
    name: str
    members: dict[str, Member] = {}  # By device id.


class Project(Struct):
    folder: str  # A name for people, a hyphen, and the id.
    marks: set[str]
    last_seen: str
    has_history: bool
    team: Team | None = None

    @property
    def id(self) -> str:
        return self.folder.rpartition("-")[2]

    @property
    def name(self) -> str:
        return self.folder.rpartition("-")[0]


class Network(Struct):
    listen: str = DEFAULT_LISTEN
    local_discovery: bool = True
    discovery_server: str = ""
    relay: str = ""


class Settings(files.Versioned):
    seal_key: str = field(default_factory=secrets.token_hex)
    storage: str | None = None
    projects: list[Project] = []
    device: str = ""
    network: Network = field(default_factory=Network)

    @property
    def teams(self) -> list[tuple[Project, Team]]:
        return [(project, project.team) for project in self.projects if project.team]


def load(context: Context) -> Settings:
    return files.load(_path(context), Settings)


@contextmanager
def changing(context: Context) -> Iterator[Settings]:
    with lock.exclusive(context):
        settings = load(context)
        yield settings
        if settings != load(context):
            save(context, settings)


def save(context: Context, settings: Settings) -> None:
    """Only within `changing`."""
    files.save(_path(context), settings)


def default_store(context: Context) -> Path:
    return context.state / "memory/projects"


def shared_store(context: Context, settings: Settings) -> Path:
    if settings.storage is None:
        return default_store(context)
    if not Path(settings.storage).is_dir():
        raise OrreryError(
            f"The memory is kept in {settings.storage}, which is not there.",
            "Mount it, or say where it went with `orrery memory storage DIR`.",
        )
    return Path(settings.storage)


def _path(context: Context) -> Path:
    return context.state / "memory/settings.json"
