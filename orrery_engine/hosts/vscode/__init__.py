"""VS Code. From its documentation, not run."""

from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts.adapter import Adapter, Capabilities, Place, RoleText, Server, suggest


class VsCodeAdapter(Adapter):
    name, title, program = "vscode", "VS Code", "code"
    extension = ".agent.md"
    servers_table = "servers"
    model_pattern = r"[A-Za-z0-9][A-Za-z0-9_.:/@+() -]*"  # Its Local harness wants display names.
    project_configuration = (".vscode",)
    capabilities = Capabilities(
        project_roles=".github/agents",
        user_roles="~/.copilot/agents",
        efforts=(),  # Whether reasoning-effort reaches a delegated worker is not documented.
        native_read_only=ReadOnly.TOOL_ALLOWLIST,
        launched_read_only=None,
        evidence=None,
        ran=False,
        caveats=(
            "The chat's own choice of model beats the role's, and a worker may not be dearer than the chat.",
            "Its Local harness wants display names and keeps user roles elsewhere; its Copilot harness wants ids.",
        ),
    )
    suggestions = suggest("gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-sol", with_effort=False)
    advisor_keys = {"tools": ["read", "search"]}

    def home(self, context: Context) -> Path:
        return context.home / ".copilot"

    def is_present(self, context: Context) -> bool:
        return (context.home / ".vscode").is_dir() or context.find_program(self.program) is not None

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        return {"model": role.model, "model-policy": "required"}

    def is_exact(self, model: str) -> bool:
        return super().is_exact(model.replace(" ", "-"))

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(workspace, ".vscode/mcp.json")

    def server_entry(self, context: Context, server: Server) -> dict[str, Any]:
        return {"type": "stdio", **server._asdict()}

    def skill_place(self, context: Context, workspace: Path, name: str) -> Place:
        return Place(workspace, f".github/skills/{name}/SKILL.md")
