"""What the engine asks of a host."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Advice, Slip

if TYPE_CHECKING:
    from orrery_engine.hosts.reader import LogReader


class Role(Struct, frozen=True):
    """A role file, as its host would load it."""

    name: str
    model: str | None
    effort: str | None
    doubtful: bool = False  # The host may drop this file, so it yields to another of the same name.


class Host(ABC):
    """Readers and parsers are imported where they are used: a listing from a fresh index needs none."""

    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    home_variable: ClassVar[str]
    log_folders: ClassVar[tuple[str, ...]]  # In its configuration folder.
    advice: ClassVar[Mapping[Slip, Advice]]
    aliases: ClassVar[frozenset[str]] = frozenset()
    role_suffix: ClassVar[str] = ".md"
    roles_nest: ClassVar[bool] = False

    @abstractmethod
    def home(self, context: Context) -> Path:
        """The configuration folder that the host would use now: an account's or a sandbox's, if one is chosen."""

    def require_program(self, context: Context, cure: str = "Install it.") -> str:
        if (path := context.find_program(self.program)) is None:
            raise OrreryError(f"{self.title} cannot be started: no `{self.program}` is on PATH.", cure)
        return path

    def origin(self, context: Context) -> Path:
        """The user's own configuration folder."""
        return self.home(context.at_origin())

    def log_roots(self, context: Context) -> list[Path]:
        """Of every account and sandbox. Those that share their conversations write into origin's."""
        homes = [self.origin(context), *(folder / self.name for folder in context.isolated_folders())]
        return [home / name for home in homes for name in self.log_folders]

    @abstractmethod
    def may_hold_logs(self, name: str, depth: int) -> bool:
        """Whether to enter a folder. Those directly in a log root have depth 1."""

    @abstractmethod
    def is_log(self, name: str, depth: int) -> bool:
        """Whether to read a file. Those directly in a log root have depth 1."""

    def may_hold_workers(self, path: str) -> bool:
        """False for a log whose place shows that it says nothing of native workers."""
        return True

    @abstractmethod
    def reader(self, path: str) -> "type[LogReader[Any]]": ...

    @abstractmethod
    def logs_about(self, fragment: str, logs: Sequence[str]) -> list[str]:
        """The logs that describe an agent whose id holds `fragment`, or name its children, by their paths alone."""

    def search_logs(self, fragment: str, logs: Sequence[str]) -> list[str]:
        """The same, for agents that no path names."""
        return []

    def logs_of_children(self, agent: Observation, logs: Sequence[str]) -> list[str]:
        """Logs that may name this agent as their parent, whether or not its own log names them."""
        return []

    def was_told(self, worker: Observation, text: str) -> bool:
        """Whether the text is in what the worker itself was given or did. A fork's log holds its parent's too."""
        from orrery_engine.hosts.jsonl import mentions

        return not worker.forked and mentions(worker.log, text)

    @abstractmethod
    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        """Where roles are loaded from. On a name clash the first folder wins."""

    def trust_files(self, context: Context) -> list[Path]:
        """Files that decide whether a project's roles are loaded."""
        return []

    def loads_first(self, context: Context, role_file: Path, name: str) -> bool:
        """False for a project's role that yields to the user's, because the project is not trusted."""
        return True

    @abstractmethod
    def read_role(self, path: Path) -> Role | None:
        """None for a file that the host would drop."""

    def role_id(self, name: str) -> str:
        """How this host spells the id of one of Orrery's roles."""
        return name

    def roles_loaded_at(self, worker: Observation) -> datetime | None:
        """When the chat began, on a host that may read role files only then."""
        return None

    def exact_model(self, model: str) -> str | None:
        """The id that this name puts on the wire. None for a name that the host resolves by itself."""
        return model if is_exact(model, self.aliases) else None


def is_exact(model: str, aliases: Collection[str]) -> bool:
    lowered = model.lower()
    floats = lowered in aliases or lowered in ("inherit", "auto", "default", "latest") or lowered.endswith("-latest")
    return not floats and len(model.split()) == 1
