"""The hosts that Orrery can be set up for, and the surfaces that it cannot."""

import re

from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.hosts import host_name
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.claude_code.adapter import ClaudeCodeAdapter
from orrery_engine.hosts.codex.adapter import CodexAdapter
from orrery_engine.hosts.copilot.adapter import CopilotAdapter
from orrery_engine.hosts.cursor import CursorAdapter
from orrery_engine.hosts.gemini.adapter import GeminiAdapter
from orrery_engine.hosts.kiro import KiroAdapter
from orrery_engine.hosts.vscode import VsCodeAdapter

_KINDS = (CodexAdapter, ClaudeCodeAdapter, CopilotAdapter, GeminiAdapter, CursorAdapter, VsCodeAdapter, KiroAdapter)
ADAPTERS: dict[str, Adapter] = {kind.name: kind() for kind in _KINDS}
PROJECT_CONFIGURATION = tuple(path for kind in _KINDS for path in kind.project_configuration)

UNSUPPORTED = {
    "web": "A web or cloud chat loads no role file from this machine, and leaves no log on it to prove a pin from.",
    "skills-only": "A skill is only text: it cannot pin a model or an effort, or keep a reviewer from writing.",
}
_WEB = re.compile(r"web|cloud|mobile|chatgpt|\.(?:ai|com)\b")


def adapter_for(client: str) -> Adapter:
    if adapter := ADAPTERS.get(host_name(client)):
        return adapter
    choose = f"Choose one of {', '.join(ADAPTERS)}."
    if "skill" in client.lower() or _WEB.search(client.lower()):
        reason = UNSUPPORTED["skills-only" if "skill" in client.lower() else "web"]
        raise OrreryError(f"{client!r} cannot be set up. {reason}", choose)
    raise BadArgumentError(f"{client!r} is not a host that Orrery knows.", choose)


def adapter_calling_itself(name: str) -> Adapter | None:
    """The host behind the name that an MCP client gives."""
    spoken = name.lower().replace("visual studio code", "vscode")
    return next((adapter for adapter in ADAPTERS.values() if adapter.name.removeprefix("github-") in spoken), None)
