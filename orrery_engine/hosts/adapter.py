"""What setup asks of a host: its capabilities, its role files, and where a server is registered."""

import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Evidence, Pin, ReadOnly, Scope
from orrery_engine.hosts.base import Host, Role, is_exact
from orrery_engine.hosts.guard import Guard
from orrery_engine.hosts.guard_entry import Entry

SERVER = "orrery"  # Its name in every host's settings.


class Capabilities(Struct, frozen=True, kw_only=True, rename="camel"):
    project_roles: str
    user_roles: str
    efforts: tuple[str, ...]  # Empty where a role file cannot bind one.
    native_read_only: ReadOnly
    launched_read_only: ReadOnly | None  # None where the host cannot be run headless and proven.
    evidence: Evidence | None
    ran: bool  # These facts were seen on the real program, and not only read.
    project_needs: str | None = None  # Before the host loads a project's roles.
    caveats: tuple[str, ...] = ()

    @property
    def best_read_only(self) -> ReadOnly:
        return self.launched_read_only or self.native_read_only


class RoleText(Struct, frozen=True):
    """What goes into a role file."""

    id: str
    description: str
    instructions: str
    model: str
    effort: str | None
    read_only: bool


class Place(NamedTuple):
    """A path below a folder that may itself be a link."""

    root: Path
    relative: str

    @property
    def path(self) -> Path:
        return self.root / self.relative


class Server(NamedTuple):
    command: str
    args: list[str]
    env: dict[str, str]


class Obstacle(NamedTuple):
    """Something in a host's settings or environment that works against a pin."""

    place: str
    message: str
    cure: str


class Adapter(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    suggestions: ClassVar[Mapping[str, Pin]] = {}  # By lane: routine, high, advisor, and luna where it exists.
    logs: ClassVar[Host | None] = None
    guard: ClassVar[Guard | None] = None  # None where Orrery has no hook for this host.
    extension: ClassVar[str] = ".md"
    servers_table: ClassVar[str] = "mcpServers"
    model_pattern: ClassVar[str] = r"[A-Za-z0-9][A-Za-z0-9_.:/@+-]*"
    advisor_keys: ClassVar[Mapping[str, object]] = {}
    project_configuration: ClassVar[tuple[str, ...]]  # What the host obeys in a workspace, and so could be made to run.

    def home(self, context: Context) -> Path:
        """The user's configuration folder."""
        return self.logs.origin(context) if self.logs else context.home / f".{self.name}"

    def is_present(self, context: Context) -> bool:
        """Empty folders do not count: a sandbox makes them for every host."""
        return (
            any(path.is_file() for path in self.home(context).rglob("*"))
            or context.find_program(self.program) is not None
        )

    def role_id(self, name: str) -> str:
        return self.logs.role_id(name) if self.logs else name

    def role_place(self, context: Context, scope: Scope, workspace: Path, name: str) -> Place:
        if scope is Scope.USER:
            return Place(self.home(context), f"agents/{name}{self.extension}")
        return Place(workspace, f"{self.capabilities.project_roles}/{name}{self.extension}")

    def role_folders(self, context: Context, workspace: Path) -> list[Path]:
        """Strongest first."""
        if self.logs:
            return self.logs.role_folders(context, workspace)
        return [workspace / self.capabilities.project_roles, self.home(context) / "agents"]

    def comment(self, text: str) -> str:
        return f"<!-- {text} -->"

    def render_role(self, role: RoleText) -> str:
        import yaml

        keys = {"name": role.id, "description": role.description} | self.role_keys(role)
        keys |= self.advisor_keys if role.read_only else {}
        head = yaml.safe_dump({k: v for k, v in keys.items() if v is not None}, sort_keys=False, width=1000)
        return f"---\n{head}---\n{role.instructions}"

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        return {"model": role.model}

    def read_role(self, path: Path) -> Role | None:
        if self.logs:
            return self.logs.read_role(path)
        from orrery_engine.hosts.frontmatter import Frontmatter

        head = Frontmatter(path)
        return Role(head.text("name") or path.name.removesuffix(self.extension), head.text("model"), None)

    def advisor_fault(self, path: Path) -> str | None:
        """What is wrong with the controls in an advisor's role file."""
        from orrery_engine.hosts.frontmatter import Frontmatter

        head = Frontmatter(path)
        wrong = [key for key, value in self.advisor_keys.items() if head.value(key) != value]
        return f"its {wrong[0]} is no longer what keeps it read-only" if wrong else None

    def is_exact(self, model: str) -> bool:
        return self.logs.exact_model(model) is not None if self.logs else is_exact(model, ("opus", "sonnet", "haiku"))

    def objection(self, context: Context, model: str, effort: str | None) -> str | None:
        """Why this host would not run this model at this effort."""
        return None

    def models(self, context: Context) -> list[str]:
        """The ids that the host lists offline, if it is installed and does."""
        return []

    @abstractmethod
    def registration(self, context: Context, workspace: Path) -> Place:
        """The settings file that lists MCP servers."""

    def server_entry(self, context: Context, server: Server) -> dict[str, Any]:
        return server._asdict()

    def merged_entry(self, existing: Mapping[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
        """What the user added to the server's entry stays."""
        env = existing["env"] if isinstance(existing.get("env"), dict) else {}
        return {**existing, **entry, "env": env | entry["env"]}

    def skill_place(self, context: Context, workspace: Path, name: str) -> Place:
        return Place(self.home(context), f"skills/{name}/SKILL.md")

    def plugin_files(
        self, context: Context, server: Server, about: Mapping[str, str], folder: str
    ) -> dict[str, object]:
        """The JSON files, by path, with which this host loads the plugin in `folder` from a marketplace."""
        return {}

    def variables_from_plugin(self, root: Path) -> dict[str, str]:
        """What a plugin's location tells of an environment that the host did not pass on."""
        return {}

    def obstacles(self, context: Context, workspace: Path, scope: Scope, pins: list[Pin]) -> Iterator[Obstacle]:
        yield from ()

    def auto_approval(self, context: Context, workspace: Path, entry: Mapping[str, Any]) -> str | None:
        """The setting with which this host runs Orrery's destructive tools unasked."""
        return None

    def guard_obstacle(self, context: Context, workspace: Path, entry: Entry) -> Obstacle | None:
        """Why the host would skip the guard's hook."""
        return None

    def is_called_by_worker(self, meta: Mapping[str, Any]) -> bool:
        """Whether the `_meta` of an MCP tool call shows a spawned subagent. False where the host does not tell."""
        return False

    def _ask_program(self, context: Context, *arguments: str) -> str:
        """Its output, or nothing."""
        program = context.find_program(self.program)
        return _output_of((program, *arguments), context.env["PATH"]) if program else ""

    def is_model_name(self, model: str) -> bool:
        return re.fullmatch(self.model_pattern, model) is not None


@cache
def _output_of(command: tuple[str, ...], path: str) -> str:
    """It gets a home of its own, so that a question changes no file of the user's."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {"HOME": home, "PATH": path}
        try:
            done = subprocess.run(command, env=env, cwd=home, input=b"", capture_output=True, timeout=20)
        except (OSError, subprocess.TimeoutExpired):
            return ""
    return done.stdout.decode(errors="replace")


def suggest(routine: str, high: str, advisor: str, *, with_effort: bool = True) -> dict[str, Pin]:
    models = {"routine": (routine, "high"), "high": (high, "xhigh"), "advisor": (advisor, "high")}
    return {lane: Pin(model=model, effort=effort if with_effort else None) for lane, (model, effort) in models.items()}
