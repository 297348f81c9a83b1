"""Codex role files, and the trust that a project's roles need."""

import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from orrery_engine.core.context import up_to_git_root
from orrery_engine.hosts import settings
from orrery_engine.hosts.base import Role

# One key that Codex does not know drops the role, and it knows every key of config.toml.
_USUAL_KEYS = (
    *("name", "description", "nickname_", "developer_instructions", "model", "personality", "service_tier"),
    *("sandbox_", "approval", "default_permissions", "permissions", "shell_environment_policy"),
    *("agents", "apps", "features", "hooks", "mcp_servers", "skills", "tool", "web_search"),
)


class _RoleFile(Struct):
    name: str
    developer_instructions: str
    model: str | None = None
    model_reasoning_effort: str | None = None


class _Project(Struct):
    trust_level: str | None = None


class _Config(Struct):
    projects: dict[str, _Project] = {}


def read_role(path: Path) -> Role | None:
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        role = msgspec.convert(keys, _RoleFile)
    except (ValueError, RecursionError):
        return None
    return Role(
        role.name, role.model, role.model_reasoning_effort, not all(key.startswith(_USUAL_KEYS) for key in keys)
    )


def is_trusted(home: Path, role_file: Path) -> bool:
    try:
        config = msgspec.convert(settings.read(home / "config.toml"), _Config)
    except ValueError:
        return False
    levels = {Path(folder).resolve(): project.trust_level for folder, project in config.projects.items()}
    project = next(folder.parent for folder in role_file.parents if folder.name == ".codex")
    return next((levels[folder] for folder in up_to_git_root(project) if folder in levels), None) == "trusted"
