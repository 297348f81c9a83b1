"""Setting Claude Code up."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Evidence, Pin, ReadOnly, Scope
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import SERVER, Adapter, Capabilities, Obstacle, Place, RoleText, Server, suggest
from orrery_engine.hosts.claude_code import LONG_CONTEXT, ClaudeCode
from orrery_engine.hosts.claude_code.guard import GUARD
from orrery_engine.hosts.guard_entry import Entry

_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_TAKE_NO_EFFORT = ("claude-haiku-4-5", "claude-sonnet-4-5")
_LOWER_XHIGH = ("claude-sonnet-4-6", "claude-opus-4-6")
_OFF = (None, "", "0", "false")


class ClaudeCodeAdapter(Adapter):
    name, title, program = ClaudeCode.name, ClaudeCode.title, ClaudeCode.program
    logs = ClaudeCode()
    guard = GUARD
    model_pattern = Adapter.model_pattern + r"(?:\[1m\])?"
    project_configuration = (".claude", ".mcp.json")
    capabilities = Capabilities(
        project_roles=".claude/agents",
        user_roles="$CLAUDE_CONFIG_DIR/agents",
        efforts=_EFFORTS,
        native_read_only=ReadOnly.TOOL_ALLOWLIST,
        launched_read_only=ReadOnly.TOOL_ALLOWLIST,
        evidence=Evidence.SERVER_REPORTED,
        ran=True,
        caveats=("The chat can pass its own model or effort, and the host can fall back. The proof shows both.",),
    )
    suggestions = suggest("claude-sonnet-5-6", "claude-fable-5-2", "claude-opus-5-6")
    advisor_keys = {"tools": "Read, Grep, Glob", "memory": None}  # `memory` would add Write and Edit.

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        # With Agent, a worker could pass its work to a model that the pin does not bind. With Orrery's tools, it
        # could advance its own run: a call does not tell the server who makes it.
        denied = None if role.read_only else ", ".join(("Agent", *GUARD.server_prefixes))
        return {"model": role.model, "effort": role.effort, "disallowedTools": denied}

    def objection(self, context: Context, model: str, effort: str | None) -> str | None:
        if effort and model.startswith(_TAKE_NO_EFFORT):
            return f"Claude Code silently drops the effort on {model}."
        if effort == "xhigh" and model.startswith(_LOWER_XHIGH):
            return f"Claude Code silently lowers xhigh to high on {model}."
        return None

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(context.at_origin().folder(ClaudeCode.home_variable, ""), ".claude.json")

    def server_entry(self, context: Context, server: Server) -> dict[str, Any]:
        return {"type": "stdio", **server._asdict(), "alwaysLoad": True}  # Else its tools miss the first turn.

    def plugin_files(
        self, context: Context, server: Server, about: Mapping[str, str], folder: str
    ) -> dict[str, object]:
        listed = {"name": SERVER, "source": f"./{folder}", "description": about["description"]}
        return {
            ".claude-plugin/marketplace.json": {"name": SERVER, "owner": {"name": "Orrery"}, "plugins": [listed]},
            f"{folder}/.claude-plugin/plugin.json": about,
            f"{folder}/.mcp.json": {"mcpServers": {SERVER: self.server_entry(context, server)}},
        }

    def obstacles(self, context: Context, workspace: Path, scope: Scope, pins: list[Pin]) -> Iterator[Obstacle]:
        layers = self._settings(context, workspace)
        variables = {name: (value, "the environment") for name, value in context.env.items()}
        chosen: dict[str, tuple[Any, str]] = {}
        for place, layer in layers.items():
            chosen |= {key: (value, place) for key, value in layer.items()}
            if isinstance(env := layer.get("env"), dict):
                variables |= {name: (str(value), place) for name, value in env.items()}
        yield from _variables_against(variables, pins)
        yield from _settings_against(chosen, pins)

    def auto_approval(self, context: Context, workspace: Path, entry: Mapping[str, Any]) -> str | None:
        sweeping = [
            prefix + tool for prefix in GUARD.server_prefixes for tool in ("", "__*", "__install_client_adapter")
        ]
        for layer in self._settings(context, workspace).values():
            allowed = settings.dig(layer, "permissions", "allow")
            if rule := next((rule for rule in sweeping if isinstance(allowed, list) and rule in allowed), None):
                return f"permissions.allow has {rule}"
            if settings.dig(layer, "permissions", "defaultMode") == "bypassPermissions":
                return "defaultMode is bypassPermissions"
        return None

    def guard_obstacle(self, context: Context, workspace: Path, entry: Entry) -> Obstacle | None:
        for place, layer in reversed(self._settings(context, workspace).items()):
            if "disableAllHooks" in layer:
                obstacle = Obstacle(place, "disableAllHooks makes Claude Code skip the guard.", "Remove that setting.")
                return obstacle if layer["disableAllHooks"] else None
        return None

    def _settings(self, context: Context, workspace: Path) -> dict[str, dict[str, Any]]:
        """Weakest first."""
        project = workspace / ".claude"
        paths = (self.home(context) / "settings.json", project / "settings.json", project / "settings.local.json")
        return {str(path): settings.read(path) for path in paths}


def _variables_against(variables: Mapping[str, tuple[str, str]], pins: list[Pin]) -> Iterator[Obstacle]:
    for name, effect in (
        ("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "beats every pinned model"),
        ("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "stops the logs that proofs need"),
        ("CLAUDE_CODE_EFFORT_LEVEL", "beats every pinned effort"),
    ):
        value, place = variables.get(name, (None, ""))
        agrees = name.endswith("LEVEL") and all(pin.effort in (None, value) for pin in pins)
        if value not in _OFF and not agrees:
            yield Obstacle(place, f"{name} {effect}.", f"Unset {name}.")


def _settings_against(chosen: Mapping[str, tuple[Any, str]], pins: list[Pin]) -> Iterator[Obstacle]:
    (allowed, allowed_in), (renamed, renamed_in), (cap, cap_in) = (
        chosen.get(key, (None, "")) for key in ("availableModels", "modelOverrides", "maxEffortLevel")
    )
    for pin in pins:
        model = (pin.model or "").removesuffix(LONG_CONTEXT)
        if isinstance(allowed, list) and not any(str(entry) in model for entry in allowed):
            message = f"availableModels lacks {model}, so {pin.role} gets the chat's model."
            yield Obstacle(allowed_in, message, f"Add {model} to it.")
        if isinstance(renamed, dict) and renamed.get(model, model) != model:
            yield Obstacle(renamed_in, f"modelOverrides replaces {model}.", "Remove it, or pin the id that it gives.")
        if cap in _EFFORTS and pin.effort in _EFFORTS and _EFFORTS.index(cap) < _EFFORTS.index(pin.effort):
            yield Obstacle(cap_in, f"maxEffortLevel caps {pin.role} at {cap}.", f"Raise it to {pin.effort}.")
