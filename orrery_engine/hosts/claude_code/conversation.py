"""Claude Code's conversations."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from orrery_engine.hosts.claude_code import ClaudeCode, is_workers_log
from orrery_engine.hosts.conversation import Conversations, Header, SlashCall, first_rows, last_rows, texts_in


class ClaudeCodeConversations(Conversations):
    host = ClaudeCode()
    deepest = 2
    switches = frozenset({
        "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--bare", "--brief", "--chrome", "-c",
        "--continue", "--dangerously-skip-permissions", "--disable-slash-commands", "--fork-session", "--ide",
        "--exclude-dynamic-system-prompt-sections", "--no-chrome", "--restricted", "--safe-mode",
        "--strict-mcp-config", "--verbose",
    })  # fmt: skip
    list_options = frozenset({
        "--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--disallowedTools", "--disallowed-tools",
        "--file", "--mcp-config", "--tools",
    })  # fmt: skip
    opening_options = frozenset({
        "-c", "--continue", "-r", "--resume", "--session-id", "--fork-session", "--from-pr", "--teleport", "-w",
        "--worktree", "--file", "-n", "--name",
    })  # fmt: skip
    no_chat = frozenset({
        "-p", "--print", "-h", "--help", "-v", "--version", "--bg", "--background", "--cloud", "--desktop", "--tmux",
        "accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill",
        "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update",
        "upgrade",
    })  # fmt: skip

    def header(self, log: str) -> Header | None:
        for row in () if is_workers_log(log) else first_rows(log, b'"cwd"'):
            match row:
                case {"isSidechain": True}:
                    return None
                case {"cwd": str(folder)}:
                    return Header(os.path.basename(log).removesuffix(".jsonl"), folder)
        return None

    def titles(self, log: str) -> Iterator[str]:
        named = [row for row in last_rows(log, b'-title"') if isinstance(row, dict)]
        yield from texts_in([row.get(key) for key in ("customTitle", "aiTitle") for row in named])
        for row in first_rows(log, b'"user"'):
            match row:
                case {"type": "user", "message": {"content": content}} if not row.get("isMeta"):
                    yield from texts_in(content)

    def resuming(self, session: str) -> list[str]:
        return [f"--resume={session}"]

    def supervised(self, arguments: Sequence[str], command: str, hook: Sequence[str], folder: Path) -> list[str]:
        """A plugin for this process alone: it changes no file of the user's, and leaves --settings to them."""
        entry = {"matcher": command, "hooks": [{"type": "command", "command": shlex.join(hook)}]}
        for name, document in (
            (".claude-plugin/plugin.json", {"name": "orrery-supervisor"}),
            ("hooks/hooks.json", {"hooks": {"UserPromptExpansion": [entry]}}),
        ):
            path, content = folder / name, json.dumps(document).encode()
            if not path.exists() or path.read_bytes() != content:  # Another chat may be reading it.
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
        return [f"--plugin-dir={folder}", *arguments]

    def slash_call(self, payload: bytes) -> SlashCall | None:
        match json.loads(payload):
            case {"command_args": str(words), "session_id": str(session), "transcript_path": str(log)}:
                return SlashCall(words.split(), session if self.header(log) else None)
        return None

    def hook_answer(self, message: str) -> str:
        return json.dumps({"decision": "block", "reason": message})
