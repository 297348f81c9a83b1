"""Gemini CLI's conversations."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from orrery_engine.hosts.conversation import Conversations, Header, first_rows, texts_in
from orrery_engine.hosts.gemini import Gemini, parent_of


class GeminiConversations(Conversations):
    host = Gemini()
    deepest = 3
    switches = frozenset({"-d", "--debug", "-s", "--sandbox", "--screen-reader", "--skip-trust", "-y", "--yolo"})
    list_options = frozenset({
        "--admin-policy", "--allowed-mcp-server-names", "--allowed-tools", "-e", "--extensions",
        "--include-directories", "--policy",
    })  # fmt: skip
    opening_options = frozenset({
        "-i", "--prompt-interactive", "-r", "--resume", "--session-file", "--session-id", "-w", "--worktree",
    })  # fmt: skip
    no_chat = frozenset({
        "-p", "--prompt", "-h", "--help", "-v", "--version", "--acp", "--delete-session", "-l", "--list-extensions",
        "--list-sessions", "extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills",
    })  # fmt: skip

    def header(self, log: str) -> Header | None:
        match None if parent_of(log) else next(first_rows(log, most=1), None):
            case {"sessionId": str(session), "kind": "main"}:
                with suppress(OSError, ValueError):  # The log itself holds only a hash of the folder.
                    return Header(session, Path(_project_file(log)).read_text("utf-8").rstrip("\n"))
        return None

    def header_stamp(self, log: str, status: os.stat_result) -> int:
        with suppress(OSError):
            return max(status.st_ctime_ns, os.stat(_project_file(log)).st_ctime_ns)
        return status.st_ctime_ns

    def titles(self, log: str) -> Iterator[str]:
        for row in first_rows(log, b'"user"'):
            match row:
                case {"type": "user", "content": content}:
                    yield from texts_in(content)

    def resuming(self, session: str) -> list[str]:
        return [f"--resume={session}"]


def _project_file(log: str) -> str:
    return f"{log.rsplit('/', 2)[0]}/.project_root"
