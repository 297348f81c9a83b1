"""Setting Copilot CLI up."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Evidence, Pin, ReadOnly, Scope
from orrery_engine.hosts import settings
from orrery_engine.hosts.adapter import Adapter, Capabilities, Obstacle, Place, RoleText, Server, suggest
from orrery_engine.hosts.copilot import Copilot


class CopilotAdapter(Adapter):
    name, title, program = Copilot.name, Copilot.title, Copilot.program
    logs = Copilot()
    extension = ".agent.md"
    project_configuration = (".github/agents", ".github/hooks", ".github/copilot", ".github/mcp.json")
    capabilities = Capabilities(
        project_roles=".github/agents",
        user_roles="$COPILOT_HOME/agents",
        efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        native_read_only=ReadOnly.TOOL_ALLOWLIST,
        launched_read_only=ReadOnly.TOOL_ALLOWLIST,
        evidence=Evidence.HOST_RECORDED,
        ran=True,
        caveats=("The role holds its model, but the chat can pass another effort. The proof shows it.",),
    )
    suggestions = suggest("gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-sol")
    advisor_keys = {"tools": ["read", "search"]}

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        return {"model": role.model, "model-policy": "required", "reasoning-effort": role.effort}

    def models(self, context: Context) -> list[str]:
        listing = re.search(
            r'`model`:.*((?:\s+- ".*")+)', self._ask_program(context, "--no-auto-update", "help", "config")
        )
        return re.findall(r'"(.*)"', listing[1]) if listing else []

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(self.home(context), "mcp-config.json")

    def server_entry(self, context: Context, server: Server) -> dict[str, Any]:
        return {"type": "local", **server._asdict(), "tools": ["*"]}

    def obstacles(self, context: Context, workspace: Path, scope: Scope, pins: list[Pin]) -> Iterator[Obstacle]:
        path = self.home(context) / "settings.json"
        agents = settings.dig(settings.read(path), "subagents", "agents")
        for pin in pins:
            for key, pinned in (("model", pin.model), ("effortLevel", pin.effort)):
                if pinned and (value := settings.dig(agents, pin.role or "", key)) not in (None, pinned):
                    message = f"subagents.agents.{pin.role}.{key} is {value}, against the pinned {pinned}."
                    yield Obstacle(str(path), message, "Remove that entry.")
