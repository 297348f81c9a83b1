"""The hosts whose conversations Orrery lists, resumes and supervises."""

import os

from orrery_engine.hosts.claude_code.conversation import ClaudeCodeConversations
from orrery_engine.hosts.codex.conversation import CodexConversations
from orrery_engine.hosts.conversation import Conversations
from orrery_engine.hosts.gemini.conversation import GeminiConversations

_KINDS = (ClaudeCodeConversations, CodexConversations, GeminiConversations)
CONVERSATIONS: dict[str, Conversations] = {kind.host.name: kind() for kind in _KINDS}


def host_run_by(program: str) -> Conversations | None:
    return next((each for each in CONVERSATIONS.values() if each.host.program == os.path.basename(program)), None)
