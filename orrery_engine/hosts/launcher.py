"""What it takes to run a host headless with a pin, and to read what it prints."""

from abc import ABC, abstractmethod
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import ReadOnly


class Rights(StrEnum):
    READ_ONLY = "read-only"
    WRITING = "writing"  # In its folder alone. It has a shell only inside a sandbox of the host's.
    SHELL = "shell"  # The same, and a shell even where the host has no sandbox.


class Launch(Struct, frozen=True, kw_only=True):
    model: str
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
    served: str | None = None  # The name that the server answered with, where the host's log does not keep it.
    error: str | None = None


class Launcher(ABC):
    name: ClassVar[str]
    program: ClassVar[str]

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
    def has_sandbox(self, context: Context) -> bool:
        """Whether a shell can be kept to the workspace here."""

    @abstractmethod
    def isolation(self, native_reviewer: Observation) -> ReadOnly:
        """What its log shows to have kept a reviewer that the chat spawned from writing."""
