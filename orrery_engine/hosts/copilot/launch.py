"""Running Copilot CLI headless."""

import re
import uuid
from pathlib import Path

from orrery_engine.core.context import Context, up_to_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import SERVER
from orrery_engine.hosts.copilot import Copilot
from orrery_engine.hosts.guard import main_checkout
from orrery_engine.hosts.launcher import (
    NETWORK_VARIABLES,
    Invocation,
    Launch,
    Launcher,
    Rights,
    Sign,
    error_sign,
    event_in,
    inherited_env,
    isolation_by_tools,
    tool_sign,
)

# Each family of models is offered its own part of these.
_READING = ("view", "rg", "grep", "glob")
_WRITING = (*_READING, "apply_patch", "create", "edit")
_TOOLS = {
    Rights.READ_ONLY: _READING,
    Rights.WRITING: _WRITING,
    Rights.SHELL: (*_WRITING, "bash", "read_bash", "stop_bash"),
}
# A hook or a server written to one of these would run, unconfined, at the next start.
_PROTECTED = (".git", ".github/hooks", ".github/copilot", ".github/mcp.json", ".mcp.json", ".claude")
_PROVIDER = ("BASE_URL", "TYPE", "API_KEY", "API_KEY_COMMAND", "BEARER_TOKEN", "WIRE_API", "TRANSPORT", "HEADERS")
_VARIABLES = (
    *("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "GH_HOST", "COPILOT_GH_HOST", "COPILOT_OFFLINE"),
    *(f"COPILOT_PROVIDER_{name}" for name in (*_PROVIDER, "AZURE_API_VERSION")),
)
# These replace the model, or widen the rights.
_DROPPED = (
    *("COPILOT_MODEL", "COPILOT_PROVIDER_MODEL_ID", "COPILOT_PROVIDER_WIRE_MODEL"),
    *("COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL", "GITHUB_COPILOT_PROMPT_MODE_"),
)


class CopilotLauncher(Launcher):
    name = Copilot.name

    def invocation(self, context: Context, launch: Launch, scratch: Path) -> Invocation:
        session = launch.resume or str(uuid.uuid4())
        arguments = [
            *("--output-format=json", "--no-auto-update", "--no-ask-user", "--no-experimental", "--no-remote-export"),
            *("--disallow-temp-dir", "--disable-builtin-mcps"),
            *(f"--disable-mcp-server={server}" for server in _servers(context, Path(launch.folder))),
            f"--available-tools={','.join(_TOOLS[launch.rights])}",
            *_permissions(context, launch),
            f"--{'resume' if launch.resume else 'session-id'}={session}",
            *[f"--model={launch.model}"] * bool(launch.model),
        ]
        if launch.effort:
            arguments.append(f"--reasoning-effort={launch.effort}")
        if launch.rights is Rights.READ_ONLY:
            arguments += [f"--add-dir={folder}" for folder in launch.readable]
        env = {name: value for name, value in inherited_env(context, launch).items() if not name.startswith(_DROPPED)}
        return Invocation(arguments, env, session, f"{launch.instructions}\n\n")

    def read(self, line: bytes) -> Sign:
        match event_in(line):
            case {"type": "tool.execution_start", "data": {"toolName": str(tool)} as call}:
                return tool_sign(tool, call.get("arguments"))
            case {"type": "session.error", "data": {"message": str(message)}}:
                return error_sign(message)
            case {"type": "result", "sessionId": str(session)}:
                return Sign(session=session)
        return Sign()

    def variables(self, context: Context) -> list[str]:
        return [*_VARIABLES, *NETWORK_VARIABLES]

    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        return isolation_by_tools(native_reviewer, (*_READING, "read", "search"))


def _permissions(context: Context, launch: Launch) -> list[str]:
    if launch.rights is Rights.READ_ONLY:
        return ["--deny-tool=write", "--deny-tool=shell"]
    folder = Path(launch.folder)
    denied = [f"--deny-tool=write({_pattern(folder / path)}{below})" for path in _PROTECTED for below in ("", "/**")]
    if launch.rights is Rights.SHELL:
        return ["--allow-all-tools", *denied]  # Nothing less lets a command redirect its output.
    denied += [f"--deny-tool=write({_pattern(other)}/**)" for other in _folders_opened_earlier(context, folder)]
    return [f"--allow-tool=write({_pattern(folder)}/**)", "--deny-tool=shell", *denied]


def _pattern(path: Path) -> str:
    """A rule cannot quote these signs, so each becomes a wildcard for one character."""
    return re.sub(r"[][(){},*\\]", "?", str(path))


def _folders_opened_earlier(context: Context, folder: Path) -> list[Path]:
    """Approvals that the user saved for this repository hold in every session, and no flag sets them aside."""
    path = Copilot().home(context) / "permissions-config.json"
    locations = settings.read(path).get("locations")
    opened: list[Path] = []
    for place in _repository_of(folder):
        match settings.dig(locations, str(place)):
            case {"tool_approvals": [*approvals], "allowed_directories": [*folders]}:
                if any(settings.dig(approval, "kind") == "write" for approval in approvals):
                    opened += [Path(str(other)).resolve() for other in folders]
    outside = [other for other in opened if not other.is_relative_to(folder)]
    if around := next((other for other in outside if folder.is_relative_to(other)), None):
        cure = f"Remove it from allowed_directories in {context.abbreviate(path)}."
        raise OrreryError(f"Copilot CLI has your approval to write anywhere in {around}.", cure)
    return outside


def _repository_of(folder: Path) -> list[Path]:
    """The folder, its git root and, for a linked worktree, the main one."""
    root = up_to_git_root(folder)[-1]
    return [folder, root, *(Path(main).resolve() for main in main_checkout(str(root)))]


def _servers(context: Context, folder: Path) -> list[str]:
    """The list of tools hides those of every server. Naming a server also keeps it from starting."""
    project = [step / name for step in up_to_git_root(folder) for name in (".mcp.json", ".github/mcp.json")]
    tables = [settings.read(path).get("mcpServers") for path in (Copilot().home(context) / "mcp-config.json", *project)]
    return sorted({SERVER, *(name for table in tables if isinstance(table, dict) for name in table)})
