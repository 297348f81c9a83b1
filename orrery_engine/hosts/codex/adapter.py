"""Setting Codex up."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from orrery_engine.core.context import CHOICE_VARIABLES, Context
from orrery_engine.core.pins import Evidence, Pin, ReadOnly, Scope
from orrery_engine.hosts import HOSTS, settings
from orrery_engine.hosts.adapter import SERVER, Adapter, Capabilities, Obstacle, Place, RoleText, Server, suggest
from orrery_engine.hosts.codex import Codex
from orrery_engine.hosts.codex.guard import GUARD
from orrery_engine.hosts.codex.hook_trust import fingerprint, hook_state
from orrery_engine.hosts.codex.roles import is_trusted
from orrery_engine.hosts.guard_entry import Entry


class _Level(Struct):
    effort: str


class _Model(Struct):
    slug: str
    visibility: str = "list"
    supported_reasoning_levels: list[_Level] = []


class _Catalog(Struct):
    models: list[_Model]


class CodexAdapter(Adapter):
    name, title, program = Codex.name, Codex.title, Codex.program
    logs = Codex()
    guard = GUARD
    extension = ".toml"
    servers_table = "mcp_servers"
    project_configuration = (".codex", ".agents")
    capabilities = Capabilities(
        project_roles=".codex/agents",
        user_roles="$CODEX_HOME/agents",
        efforts=("low", "medium", "high", "xhigh", "max", "ultra"),
        native_read_only=ReadOnly.PROMPT_ONLY,
        launched_read_only=ReadOnly.OS_SANDBOX,
        evidence=Evidence.HOST_RECORDED,
        ran=True,
        project_needs="The project must be trusted.",
        caveats=("Codex ignores a role's sandbox_mode: a Sol that the chat spawns has the chat's own sandbox.",),
    )
    suggestions = suggest("gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-sol") | {"luna": Pin(None, "gpt-5.6-luna", "max")}
    advisor_keys = {"sandbox_mode": "read-only"}

    def comment(self, text: str) -> str:
        return f"# {text}"  # One unknown key would make Codex drop the role.

    def render_role(self, role: RoleText) -> str:
        import tomli_w

        keys: dict[str, object] = {"name": role.id, "description": role.description, "model": role.model}
        keys |= {"model_reasoning_effort": role.effort} if role.effort else {}
        keys |= self.advisor_keys if role.read_only else {}
        return tomli_w.dumps(keys | {"developer_instructions": role.instructions}, multiline_strings=True)

    def advisor_fault(self, path: Path) -> str | None:
        return None if settings.read(path).items() >= self.advisor_keys.items() else "it no longer asks for read-only"

    def objection(self, context: Context, model: str, effort: str | None) -> str | None:
        for listed in self._catalog(context):
            levels = [level.effort for level in listed.supported_reasoning_levels]
            if listed.slug == model and effort and effort not in levels:
                return f"Codex would fail to spawn {model} at {effort}; it takes {', '.join(levels)}."
        return None

    def models(self, context: Context) -> list[str]:
        return [model.slug for model in self._catalog(context) if model.visibility == "list"]

    def registration(self, context: Context, workspace: Path) -> Place:
        return Place(self.home(context), "config.toml")

    def server_entry(self, context: Context, server: Server) -> dict[str, Any]:
        from orrery_engine.hosts.launchers import LAUNCHERS

        names = [*(host.home_variable for host in HOSTS.values()), *CHOICE_VARIABLES]
        names += [name for launcher in LAUNCHERS.values() for name in launcher.variables(context.at_origin())]
        # Not `required`: a broken required server stops Codex. Codex passes on only the variables that are named.
        return server._asdict() | {"env_vars": list(dict.fromkeys(names))}

    def merged_entry(self, existing: Mapping[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
        named = existing["env_vars"] if isinstance(existing.get("env_vars"), list) else []
        forwarded = [*named, *(name for name in entry["env_vars"] if name not in named)]
        return super().merged_entry(existing, entry) | {"env_vars": forwarded}

    def plugin_files(
        self, context: Context, server: Server, about: Mapping[str, str], folder: str
    ) -> dict[str, object]:
        listed = {"name": SERVER, "source": {"source": "local", "path": f"./{folder}"}}
        manifest = {**about, "skills": "./skills/", "mcpServers": "./.codex-plugin/mcp.json"}
        return {
            ".agents/plugins/marketplace.json": {"name": SERVER, "plugins": [listed]},
            f"{folder}/.codex-plugin/plugin.json": manifest,
            f"{folder}/.codex-plugin/mcp.json": {"mcpServers": {SERVER: self.server_entry(context, server)}},
        }

    def variables_from_plugin(self, root: Path) -> dict[str, str]:
        # Codex copies a plugin to CODEX_HOME/plugins/cache/MARKETPLACE/NAME/VERSION.
        is_codex = root.parts[-5:-3] == ("plugins", "cache") and (root.parents[4] / "config.toml").exists()
        return {Codex.home_variable: str(root.parents[4])} if is_codex else {}

    def obstacles(self, context: Context, workspace: Path, scope: Scope, pins: list[Pin]) -> Iterator[Obstacle]:
        config = self.home(context) / "config.toml"
        if scope is Scope.PROJECT and not is_trusted(self.home(context), workspace / ".codex/agents"):
            cure = "Start `codex` in this folder once and trust it."
            yield Obstacle(str(config), "This project is not trusted, so Codex will not load its roles.", cure)
        for path in (config, workspace / ".codex/config.toml"):
            if settings.dig(settings.read(path), "agents", "enabled") is False:
                yield Obstacle(str(path), "agents.enabled is false, so Codex spawns no role.", "Remove that line.")

    def auto_approval(self, context: Context, workspace: Path, entry: Mapping[str, Any]) -> str | None:
        config = settings.read(self.home(context) / "config.toml")
        if entry.get("default_tools_approval_mode") == "approve":
            return 'default_tools_approval_mode = "approve"'
        if (config.get("approval_policy"), config.get("sandbox_mode")) == ("never", "danger-full-access"):
            return 'approval_policy = "never" with full access'
        return None

    def guard_obstacle(self, context: Context, workspace: Path, entry: Entry) -> Obstacle | None:
        path = self.home(context) / "config.toml"
        config = settings.read(path)
        state = hook_state(config, self.home(context) / GUARD.settings_name, entry)
        if settings.dig(config, "features", "hooks") is False:
            return Obstacle(str(path), "features.hooks is false, so Codex skips the guard.", "Remove that line.")
        if state.get("trusted_hash") != fingerprint(entry):
            cure = "Start `codex`, enter /hooks and trust Orrery's hook."
            return Obstacle(str(path), "Codex skips the guard until you trust it.", cure)
        if state.get("enabled") is False:
            return Obstacle(str(path), "The guard is switched off in Codex.", "Switch it on under /hooks.")
        return None

    def is_called_by_worker(self, meta: Mapping[str, Any]) -> bool:
        return bool(settings.dig(meta.get("x-codex-turn-metadata"), "subagent_kind") == "thread_spawn")

    def _catalog(self, context: Context) -> list[_Model]:
        try:
            return msgspec.json.decode(self._ask_program(context, "debug", "models", "--bundled"), type=_Catalog).models
        except ValueError:
            return []
