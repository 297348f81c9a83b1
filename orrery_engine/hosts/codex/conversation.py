"""Codex's conversations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.hosts.codex import Codex
from orrery_engine.hosts.conversation import Conversations, Header, first_rows, texts_in


class CodexConversations(Conversations):
    host = Codex()
    deepest = 5
    switches = frozenset({
        "--all", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust",
        "--include-non-interactive", "--last", "--no-alt-screen", "--no-daemon", "--oss", "--search",
        "--strict-config", "--worktree", "--yolo",
    })  # fmt: skip
    opening_options = frozenset({
        "--all", "-i", "--image", "--include-non-interactive", "--last", "--worktree",
    })  # fmt: skip
    no_chat = frozenset({
        "-h", "--help", "-V", "--version", "--remote", "a", "app-server", "apply", "archive", "cloud", "completion",
        "debug", "delete", "doctor", "e", "exec", "features", "help", "login", "logout", "mcp", "plugin", "review",
        "agents", "exec-server", "queue", "remote-control", "sandbox", "unarchive", "update",
    })  # fmt: skip

    def roots(self, context: Context) -> list[Path]:
        return [root for root in super().roots(context) if root.name != "archived_sessions"]

    def header(self, log: str) -> Header | None:
        match next(first_rows(log, most=1), None):
            case {"payload": {"source": {"subagent": _}} | {"parent_thread_id": str()}}:
                return None
            case {"type": "session_meta", "payload": {"id": str(session), "cwd": str(folder)}}:
                return Header(session, folder)
        return None

    def titles(self, log: str) -> Iterator[str]:
        for row in first_rows(log, b'"event_msg"'):
            match row:
                case {"payload": {"item": {"type": "UserMessage", "content": content}}}:
                    yield from texts_in(content)
                case {"payload": {"type": "user_message", "message": str(text)}}:
                    yield text

    def resuming(self, session: str) -> list[str]:
        return ["resume", session]

    def supervised(self, arguments: Sequence[str], command: str, hook: Sequence[str], folder: Path) -> list[str]:
        """Its daemon would go on with the conversation under the old account."""
        return list(arguments) if "--no-daemon" in arguments else ["--no-daemon", *arguments]
