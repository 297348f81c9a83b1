"""What it takes to run a host headless with a pin, and to read what it prints."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.core.text import printable
from orrery_engine.hosts.tool_input import patched_files

NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
# What a host tells the programs that it starts about its own session. A launched host would take it for its own.
_OF_THE_PARENT = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_INTERNAL_", "COPILOT_AGENT_SESSION_ID"),
    *("GEMINI_CLI_IDE_", "PLUGIN_ROOT", "PLUGIN_DATA"),
)
_TARGET_KEYS = ("command", "file_path", "path", "pattern", "dir_path")
_LONGEST_PROGRESS, _LONGEST_ERROR = 300, 400


class Rights(StrEnum):
    READ_ONLY = "read-only"
    WRITING = "writing"  # In its folder alone. It has a shell only inside a sandbox of the host's.
    SHELL = "shell"  # The same, and a shell even where the host has no sandbox.


class Launch(Struct, frozen=True, kw_only=True):
    model: str | None  # None leaves it to the host.
    effort: str | None
    rights: Rights
    folder: str
    instructions: str  # The role's text.
    resume: str | None = None  # The session to go on with.
    readable: tuple[str, ...] = ()  # Folders outside its own that a read-only session must be able to read.


class Invocation(Struct, frozen=True):
    """The process runs in the launch's folder. Its stdin is `preamble`, then the prompt."""

    arguments: list[str]  # After the program.
    env: dict[str, str]  # All of it.
    session: str | None = None  # None where only its output tells.
    preamble: str = ""


class Sign(Struct, frozen=True):
    """What one line of the host's output tells."""

    session: str | None = None
    progress: str | None = None  # A few words, such as a tool and its target. Never the conversation.
    served: str | None = None  # The server's name for the model, where the log lacks it. It may equal the pin.
    error: str | None = None


class Launcher(ABC):
    name: ClassVar[str]

    @abstractmethod
    def invocation(self, context: Context, launch: Launch, scratch: Path) -> Invocation:
        """`scratch` is a private folder for files that the host must be given. It lasts as long as the process."""

    @abstractmethod
    def read(self, line: bytes) -> Sign:
        """Never raises: a line that is not understood tells nothing."""

    @abstractmethod
    def variables(self, context: Context) -> list[str]:
        """The names of the variables with which the host finds its provider and its key."""

    @abstractmethod
    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        """What its log shows to have kept a reviewer that the chat spawned from writing."""


def inherited_env(context: Context, launch: Launch) -> dict[str, str]:
    kept = {name: value for name, value in context.child_env().items() if not name.startswith(_OF_THE_PARENT)}
    return kept | {"PWD": launch.folder}


def event_in(line: bytes) -> Any:
    """None unless the line is JSON."""
    try:
        return msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return None


def tool_sign(tool: str, arguments: object) -> Sign:
    targets: list[object] = []
    if isinstance(arguments, dict):
        targets += map(arguments.get, _TARGET_KEYS)
    elif isinstance(arguments, str):
        targets += patched_files(arguments)
    # Only the first line, since the rest of a command may be the text of a file.
    target = next((target.strip().partition("\n")[0] for target in targets if isinstance(target, str)), "")
    return Sign(progress=_clipped(f"{tool} {target}", _LONGEST_PROGRESS))


def error_sign(message: str) -> Sign:
    return Sign(error=_clipped(message, _LONGEST_ERROR) or "The host reported an error.")


def isolation_by_tools(reviewer: Observation, reading_tools: Collection[str]) -> ReadOnly:
    """For hosts whose logs list the tools that each turn was allowed."""
    allowed = {tool for turns in reviewer.turns for tool in (turns.limits or "all tools").split(", ")}
    return ReadOnly.TOOL_ALLOWLIST if allowed and allowed <= {*reading_tools, "no tools"} else ReadOnly.PROMPT_ONLY


def _clipped(text: str, length: int) -> str:
    text = text.strip()
    return printable(text if len(text) <= length else text[: length - 1] + "…")
