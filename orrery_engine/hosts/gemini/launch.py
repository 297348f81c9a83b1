"""Running Gemini CLI headless."""

import json
import re
import uuid
from pathlib import Path

import tomli_w

from orrery_engine.core.bodies import ROLE_OF, Body
from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts import settings
from orrery_engine.hosts.gemini import Gemini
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

# With `glob`, it searches the tree for every word of the prompt that follows an @: minutes, for a long diff.
_READING = ("read_file", "grep_search", "list_directory")
_EDITING = ("write_file", "replace")
_SHELL = "run_shell_command"
# Policies match RE2 patterns, with no repeated group, against JSON in which a NUL marks each top-level key.
_PATH_ARGUMENT = r'\x00"file_path":"'
_RELATIVE_PATH = r'[^/"~@ \\%:][^"\\%:]*"'  # With nothing that it would decode, strip or expand.
_FORBIDDEN_STEP = r'([^/"][^"]*/|)\.(?i:\.|git|gemini)[/"]'
_VARIABLES = (
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
    *("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_API_VERSION", "GEMINI_CLI_CUSTOM_HEADERS"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
)


class GeminiLauncher(Launcher):
    name = Gemini.name

    def invocation(self, context: Context, launch: Launch, scratch: Path) -> Invocation:
        policy = scratch / "policy.toml"
        policy.write_text(tomli_w.dumps({"rule": _rules(context, launch)}), encoding="utf-8")
        session = launch.resume or str(uuid.uuid4())
        arguments = [
            *("--output-format=stream-json", "--skip-trust", "--approval-mode=default", "--extensions=none"),
            f"--allowed-mcp-server-names={uuid.uuid4()}",  # An empty list would allow every server.
            # It ignores the first where an administrator has policies. The second replaces the user's own.
            *(f"--admin-policy={policy}", f"--policy={policy}"),
            f"--{'resume' if launch.resume else 'session-id'}={session}",
            *[f"--model={launch.model}"] * bool(launch.model),
        ]
        if launch.rights is Rights.READ_ONLY:
            arguments += [f"--include-directories={folder}" for folder in launch.readable]
        # Untrusted while it reads its settings, so that it runs none of the project's hooks.
        env = inherited_env(context, launch) | {"GEMINI_CLI_TRUST_WORKSPACE": "false", "GEMINI_SANDBOX": "false"}
        return Invocation(arguments, env, session, f"{launch.instructions}\n\n")

    def read(self, line: bytes) -> Sign:
        match event_in(line):
            case {"type": "init", "session_id": str(session)}:
                return Sign(session=session)
            case {"type": "tool_use", "tool_name": str(tool)} as call:
                return tool_sign(tool, call.get("parameters"))
            case {"type": "result", "error": {"message": str(message)}}:
                return error_sign(message)
            case {"type": "result", "status": "success", "stats": {"models": dict(models)}}:
                # Helper models are listed too, and nothing tells them from the main one.
                answered = [name for name, stats in models.items() if settings.dig(stats, "total_tokens")]
                return Sign(served=answered[0] if len(answered) == 1 else None)
            case {"type": "error", "severity": "error", "message": str(message)}:
                return error_sign(message)
        return Sign()

    def variables(self, context: Context) -> list[str]:
        return [*_VARIABLES, *NETWORK_VARIABLES]

    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        """Its log lists no limits, so the role's name and what it did have to tell."""
        did_more = native_reviewer.writes or native_reviewer.unconfined_commands or native_reviewer.handoffs
        other_tools = native_reviewer.tool_calls.keys() - {*_READING, *_EDITING, _SHELL, "glob", "complete_task"}
        held = native_reviewer.role == ROLE_OF[Body.SOL] and not did_more and not other_tools
        return ReadOnly.TOOL_ALLOWLIST if held else ReadOnly.PROMPT_ONLY


def _rules(context: Context, launch: Launch) -> list[dict[str, object]]:
    unchecked = [*_READING, _SHELL] if launch.rights is Rights.SHELL else list(_READING)
    refusal = f"Not allowed. If you may edit, give an absolute path within {launch.folder}."
    allow = {"decision": "allow", "priority": 998}
    rules: list[dict[str, object]] = [
        {"toolName": "*", "decision": "deny", "priority": 997, "denyMessage": refusal},
        allow | {"toolName": unchecked, "allowRedirection": True},
    ]
    if launch.rights is Rights.READ_ONLY:
        return rules
    # Its edit tools also reach its own logs and the user's `includeDirectories`, so their paths are checked here.
    folder = re.escape(json.dumps(f"{launch.folder}/", ensure_ascii=False)[1:-1])
    users = settings.read(Gemini().home(context) / "settings.json")
    searches_elsewhere = settings.dig(users, "context", "includeDirectories")  # For a relative path to replace in.
    for tool in _EDITING:
        start = _PATH_ARGUMENT + (folder if tool == "replace" and searches_elsewhere else f"({folder}|)")
        rules.append(allow | {"toolName": tool, "argsPattern": start + _RELATIVE_PATH})
        rules.append({"toolName": tool, "argsPattern": start + _FORBIDDEN_STEP, "decision": "deny", "priority": 999})
    return rules
