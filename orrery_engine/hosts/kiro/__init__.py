"""Kiro. From its documentation, not run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts.adapter import Adapter, Capabilities, Place, RoleText, suggest


class KiroAdapter(Adapter):
    name, title, program = "kiro", "Kiro", "kiro-cli"
    project_configuration = (".kiro",)
    capabilities = Capabilities(
        project_roles=".kiro/agents",
        user_roles="~/.kiro/agents",
        efforts=(),
        native_read_only=ReadOnly.PROMPT_ONLY,
        launched_read_only=None,
        evidence=None,
        ran=False,
        caveats=(
            "Sol's file allows only reading, but Kiro's users report that delegation ignores a role's tools and model.",
            "Markdown roles need the IDE, or the CLI's V3 engine.",
        ),
    )
    suggestions = suggest("claude-sonnet-5", "claude-opus-5", "claude-opus-5", with_effort=False)
    advisor_keys = {"tools": ["read"]}

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        return {"model": role.model, "tools": ["read", "write", "shell"]}

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(self.home(context), "settings/mcp.json")

    def auto_approval(self, context: Context, workspace: Path, entry: Mapping[str, Any]) -> str | None:
        approved = entry.get("autoApprove")
        sweeping = isinstance(approved, list) and ("*" in approved or "install_client_adapter" in approved)
        return "autoApprove" if sweeping else None
