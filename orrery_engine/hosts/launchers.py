"""The hosts that Orrery can start headless."""

from orrery_engine.hosts.claude_code.launch import ClaudeCodeLauncher
from orrery_engine.hosts.codex.launch import CodexLauncher
from orrery_engine.hosts.copilot.launch import CopilotLauncher
from orrery_engine.hosts.gemini.launch import GeminiLauncher
from orrery_engine.hosts.launcher import Launcher

_KINDS = (CodexLauncher, ClaudeCodeLauncher, CopilotLauncher, GeminiLauncher)
LAUNCHERS: dict[str, Launcher] = {kind.name: kind() for kind in _KINDS}
