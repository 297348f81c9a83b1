"""The hosts that can have accounts."""

from orrery_engine.core.errors import BadArgumentError
from orrery_engine.hosts import host_name
from orrery_engine.hosts.account import Housing
from orrery_engine.hosts.claude_code.account import ClaudeCodeHousing
from orrery_engine.hosts.codex.account import CodexHousing
from orrery_engine.hosts.gemini.account import GeminiHousing

HOUSINGS: dict[str, Housing] = {kind.host.name: kind() for kind in (ClaudeCodeHousing, CodexHousing, GeminiHousing)}


def housing_for(client: str) -> Housing:
    if housing := HOUSINGS.get(host_name(client)):
        return housing
    raise BadArgumentError(f"{client!r} is not a host that can have accounts.", f"Choose one of {', '.join(HOUSINGS)}.")
