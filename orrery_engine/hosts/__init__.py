"""Everything that is particular to a host. A new host is one package here, and one entry in HOSTS."""

from orrery_engine.hosts.base import Host
from orrery_engine.hosts.claude_code import ClaudeCode
from orrery_engine.hosts.codex import Codex
from orrery_engine.hosts.copilot import Copilot
from orrery_engine.hosts.gemini import Gemini

HOSTS: dict[str, Host] = {host.name: host for host in (Codex(), ClaudeCode(), Copilot(), Gemini())}


def host_name(word: str) -> str:
    """A host may also be named by its program."""
    return next((host.name for host in HOSTS.values() if host.program == word), word)
