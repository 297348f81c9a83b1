"""Running Codex headless."""

import json
import re
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context, up_to_git_root
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts import settings
from orrery_engine.hosts.codex import Codex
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
    tool_sign,
)

_SYSTEM_CONFIG = Path("/etc/codex/config.toml")
_REROUTE = re.compile(r"model rerouted: \S+ -> (\S+)")
_IN_A_SHELL = re.compile(r"""\S+ -l?c (['"]?)(.*)\1""", re.DOTALL)
_VARIABLES = (
    *("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE"),
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
)
# These act outside the sandbox, start other agents or turns, or bring in what earlier sessions knew.
_FEATURES_OFF = (
    *("apps", "plugins", "hooks", "browser_use", "computer_use", "image_generation", "skill_mcp_dependency_install"),
    *("multi_agent_v2", "goals", "memories", "step_model_switching", "network_proxy"),
)
_CONFINED: dict[str, object] = {
    "approval_policy": "never",
    "agents.enabled": False,
    "web_search": "disabled",
    "notify": [],
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "sandbox_workspace_write": {
        "writable_roots": [],
        "network_access": False,
        "exclude_slash_tmp": True,
        "exclude_tmpdir_env_var": False,
    },
}


class CodexLauncher(Launcher):
    name = Codex.name

    def invocation(self, context: Context, launch: Launch, scratch: Path) -> Invocation:
        overrides = _CONFINED | {
            "developer_instructions": launch.instructions,
            "mcp_servers": _servers_switched_off(context, Path(launch.folder)),
        }
        if launch.effort:
            overrides["model_reasoning_effort"] = launch.effort
        sandbox = "read-only" if launch.rights is Rights.READ_ONLY else "workspace-write"
        # A command that an execpolicy rule allows would run outside the sandbox.
        arguments = ["exec", "--json", "--skip-git-repo-check", "--ignore-rules", f"--sandbox={sandbox}"]
        arguments += [f"--model={launch.model}"] * bool(launch.model)
        for key, value in overrides.items():
            arguments += ["-c", f"{key}={_toml(value)}"]
        if launch.resume:
            arguments += ["resume", launch.resume]
        temporary = scratch / "tmp"  # The sandbox lets commands write to TMPDIR, so it must be nobody else's.
        temporary.mkdir(exist_ok=True)
        env = inherited_env(context, launch) | {"TMPDIR": str(temporary)}
        return Invocation([*arguments, "-"], env, launch.resume)

    def read(self, line: bytes) -> Sign:
        match event_in(line):
            case {"type": "thread.started", "thread_id": str(thread)}:
                return Sign(session=thread)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                return error_sign(message)
            case {"item": {"type": "error", "message": str(message)}} if reroute := _REROUTE.match(message):
                return Sign(served=reroute[1])
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                wrapped = _IN_A_SHELL.fullmatch(command)
                return tool_sign("shell", {"command": wrapped[2] if wrapped else command})
            case {"type": "item.completed", "item": {"type": "file_change", "changes": [change, *_]}}:
                return tool_sign("edit", change)
        return Sign()

    def variables(self, context: Context) -> list[str]:
        names: list[object] = [*_VARIABLES, *NETWORK_VARIABLES]
        for path in (_SYSTEM_CONFIG, Codex().home(context) / "config.toml"):
            for provider in _table(settings.read(path), "model_providers").values():
                names += [settings.dig(provider, "env_key"), *_table(provider, "env_http_headers").values()]
        return list(dict.fromkeys(name for name in names if isinstance(name, str)))

    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        sandboxes = {turns.limits for turns in native_reviewer.turns}
        return ReadOnly.OS_SANDBOX if sandboxes == {"read-only"} else ReadOnly.PROMPT_ONLY


def _servers_switched_off(context: Context, folder: Path) -> dict[str, object]:
    """Codex has no switch for all servers, and refuses an entry with no transport or with two."""
    project = [step / ".codex/config.toml" for step in reversed(up_to_git_root(folder))]
    servers: dict[str, object] = {}
    for path in (_SYSTEM_CONFIG, Codex().home(context) / "config.toml", *project):
        for name, entry in _table(settings.read(path), "mcp_servers").items():
            transport = {"url": "http://off.invalid"} if settings.dig(entry, "url") else {"command": "false"}
            servers.setdefault(name, {**transport, "enabled": False})
    return servers


def _table(parent: object, key: str) -> dict[str, Any]:
    table = settings.dig(parent, key)
    return table if isinstance(table, dict) else {}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
