"""Running Claude Code headless."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts import settings
from orrery_engine.hosts.claude_code import ClaudeCode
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

_READING = ("Read", "Grep", "Glob")
_WRITING = (*_READING, "Edit", "Write", "NotebookEdit")
# Its own sandbox is not used: it puts empty files into the workspace, and lets a worktree write to the main .git.
_TOOLS = {Rights.READ_ONLY: _READING, Rights.WRITING: _WRITING, Rights.SHELL: (*_WRITING, "Bash")}
_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_MAX_RETRIES"),
    *("CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_REGION"),
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY"),
    *("ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"),
)
# Many of its variables change the model, the effort or the log, and each version adds some: so list those that stay.
_OWN_VARIABLE_THAT_STAYS = re.compile(
    r"CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)|SKIP_\w+_AUTH|OAUTH_TOKEN"
    r"|CLIENT_(?:CERT|KEY)\w*|CERT_STORE|PROXY_\w+|API_KEY_HELPER_TTL_MS|MAX_(?:RETRIES|OUTPUT_TOKENS)|TMPDIR"
    r"|DISABLE_(?:NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))"
)
_FIXED_VARIABLES = (
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "DISABLE_AUTOUPDATER",
)
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")


class ClaudeCodeLauncher(Launcher):
    name = ClaudeCode.name

    def invocation(self, context: Context, launch: Launch, scratch: Path) -> Invocation:
        # --restricted reads none of the user's settings, so what it needs of them is handed over.
        users = settings.read(ClaudeCode().home(context) / "settings.json")
        (scratch / "settings.json").write_text(json.dumps(_settings(users, launch)), encoding="utf-8")
        (scratch / "role.md").write_text(_instructions(launch), encoding="utf-8")
        session = launch.resume or str(uuid.uuid4())
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose"),
            *("--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome"),
            f"--settings={scratch / 'settings.json'}",
            f"--append-system-prompt-file={scratch / 'role.md'}",
            f"--tools={','.join(_TOOLS[launch.rights])}",
            f"--permission-mode={'dontAsk' if launch.rights is Rights.READ_ONLY else 'acceptEdits'}",
            f"--{'resume' if launch.resume else 'session-id'}={session}",
            *[f"--model={launch.model}"] * bool(launch.model),
        ]
        if launch.effort:
            arguments.append(f"--effort={launch.effort}")
        if launch.rights is Rights.READ_ONLY:
            arguments += [f"--add-dir={folder}" for folder in launch.readable]
        return Invocation(arguments, _environment(inherited_env(context, launch), users), session)

    def read(self, line: bytes) -> Sign:
        match event_in(line):
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                return Sign(session=session)
            case {"type": "system", "subtype": "api_retry", "error": str(reason)}:
                return tool_sign(f"retrying after {reason}", None)
            case {"type": "assistant", "message": {"content": [*_, {"type": "tool_use", "name": str(tool)} as call]}}:
                return tool_sign(tool, call.get("input"))
            case {"type": "result", "is_error": True, "errors": [str(message), *_]}:
                return error_sign(message)
            case {"type": "result", "is_error": True} as result:
                return error_sign(str(result.get("result") or ""))
        return Sign()

    def variables(self, context: Context) -> list[str]:
        return [*_VARIABLES, *NETWORK_VARIABLES]

    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        return isolation_by_tools(native_reviewer, _READING)


def _instructions(launch: Launch) -> str:
    """--restricted loads no CLAUDE.md."""
    guides = [name for name in ("CLAUDE.md", ".claude/CLAUDE.md") if Path(launch.folder, name).is_file()]
    return "\n\n".join([launch.instructions, *(f"Read {name} for this project's conventions." for name in guides)])


def _settings(users: dict[str, Any], launch: Launch) -> dict[str, object]:
    projects = [
        settings.read(Path(launch.folder, ".claude", name)) for name in ("settings.json", "settings.local.json")
    ]
    lists = [settings.dig(layer, "permissions", "deny") for layer in (users, *projects)]
    denied = [rule for rules in lists if isinstance(rules, list) for rule in rules if isinstance(rule, str)]
    permissions = {"deny": denied, "allow": ["Bash"] if launch.rights is Rights.SHELL else []}
    return {key: users[key] for key in _LOGIN_SETTINGS if key in users} | {"permissions": permissions}


def _environment(inherited: dict[str, str], users: dict[str, Any]) -> dict[str, str]:
    if isinstance(chosen := users.get("env"), dict):
        inherited = inherited | {name: str(value) for name, value in chosen.items() if name != ClaudeCode.home_variable}
    kept = {
        name: value
        for name, value in inherited.items()
        if not name.startswith("CLAUDE") or _OWN_VARIABLE_THAT_STAYS.fullmatch(name)
    }
    return kept | dict.fromkeys(_FIXED_VARIABLES, "1")
