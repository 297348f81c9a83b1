"""Cursor. From its documentation, not run."""

import re
from pathlib import Path
from typing import Any

from orrery_engine.core.context import Context
from orrery_engine.core.pins import ReadOnly
from orrery_engine.hosts.adapter import Adapter, Capabilities, Place, RoleText, suggest
from orrery_engine.hosts.base import Role


class CursorAdapter(Adapter):
    name, title, program = "cursor", "Cursor", "cursor"
    project_configuration = (".cursor",)
    capabilities = Capabilities(
        project_roles=".cursor/agents",
        user_roles="~/.cursor/agents",
        efforts=("low", "medium", "high", "xhigh", "max"),
        native_read_only=ReadOnly.FRONTMATTER_FLAG,
        launched_read_only=None,
        evidence=None,
        ran=False,
        caveats=("Cursor falls back to another model when an admin or the plan blocks the pinned one.",),
    )
    suggestions = suggest("gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-sol")
    advisor_keys = {"readonly": True}

    def role_keys(self, role: RoleText) -> dict[str, Any]:
        return {"model": f"{role.model}[effort={role.effort}]" if role.effort else role.model}

    def read_role(self, path: Path) -> Role | None:
        role = super().read_role(path)
        both = re.fullmatch(r"(.*)\[effort=(\w+)\]", role.model or "") if role else None
        return Role(role.name, both[1], both[2]) if role and both else role

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(self.home(context), "mcp.json")
