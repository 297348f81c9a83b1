"""Setting Gemini CLI up."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Evidence, Pin, ReadOnly, Scope
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import Adapter, Capabilities, Obstacle, Place, suggest
from orrery_engine.hosts.gemini import Gemini

_REWRITTEN = {"gemini-3.5-flash": "gemini-3.8-flash"}


class GeminiAdapter(Adapter):
    name, title, program = Gemini.name, Gemini.title, Gemini.program
    logs = Gemini()
    project_configuration = (".gemini",)
    capabilities = Capabilities(
        project_roles=".gemini/agents",
        user_roles="$GEMINI_CLI_HOME/.gemini/agents",
        efforts=(),
        native_read_only=ReadOnly.TOOL_ALLOWLIST,
        launched_read_only=ReadOnly.TOOL_ALLOWLIST,
        evidence=Evidence.HOST_RECORDED,
        ran=True,
        project_needs="Each role must be acknowledged in an interactive session.",
        caveats=("A worker whose model is unavailable retries without a pause until it is stopped.",),
    )
    suggestions = suggest("gemini-3.8-flash", "gemini-2.5-pro", "gemini-2.5-pro", with_effort=False)
    advisor_keys = {"tools": ["read_file", "grep_search", "glob", "list_directory"]}

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(self.home(context), "settings.json")

    def obstacles(self, context: Context, workspace: Path, scope: Scope, pins: list[Pin]) -> Iterator[Obstacle]:
        folder = workspace / self.capabilities.project_roles
        if scope is Scope.PROJECT and not all(
            Gemini().loads_first(context, folder / "any", pin.role or "") for pin in pins
        ):
            message = "Gemini CLI loads a project's roles only once you have acknowledged them."
            yield Obstacle(str(folder), message, "Start `gemini` in this folder and accept the new agents.")
        for pin in pins:
            if sent := _REWRITTEN.get(pin.model or ""):
                yield Obstacle(self.title, f"It sends {pin.model} as {sent}.", f"Pin {sent}.")
            for path in (self.home(context) / "settings.json", workspace / ".gemini/settings.json"):
                model = settings.dig(settings.read(path), "agents", "overrides", pin.role or "", "modelConfig", "model")
                if model not in (None, pin.model):
                    message = f"agents.overrides.{pin.role} runs it on {model}, against the pinned {pin.model}."
                    yield Obstacle(str(path), message, "Remove that entry.")

    def auto_approval(self, context: Context, workspace: Path, entry: Mapping[str, Any]) -> str | None:
        return '"trust": true' if entry.get("trust") is True else None
