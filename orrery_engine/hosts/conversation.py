"""What sessions ask of a host: which logs are a person's conversations, and how to take one up again."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.hosts.base import Host
from orrery_engine.hosts.log_file import open_log

HEAD_ROWS = 200
LONGEST_HEAD_ROW_BYTES = 16 * 1024 * 1024
TAIL_BYTES = 64 * 1024
_MARKUP = re.compile(r"\s*<[\w-]+>")  # Hosts put their own notes into the person's turns, in tags.


class Header(NamedTuple):
    id: str
    folder: str


class SlashCall(NamedTuple):
    """A slash command that the person typed."""

    words: list[str]
    session: str | None  # None while the chat has no log to resume.


class Conversations(ABC):
    host: ClassVar[Host]
    deepest: ClassVar[int]  # How far below a log root a chat's log may lie.
    # The host's command line. An option that is in neither of the first two takes one value.
    switches: ClassVar[frozenset[str]]
    list_options: ClassVar[frozenset[str]] = frozenset()
    opening_options: ClassVar[frozenset[str]]  # They choose or begin a conversation, so a restart drops them.
    no_chat: ClassVar[frozenset[str]]  # Options and subcommands with which it opens no chat in this terminal.

    def roots(self, context: Context) -> list[Path]:
        """Only those that the host could resume from in this environment."""
        own = {root.resolve(): root for root in self.host.log_roots(context)}  # An account's folder links to these.
        chosen = (self.host.home(context) / name for name in self.host.log_folders)
        return [own.get(folder.resolve(), folder) for folder in chosen]

    @abstractmethod
    def header(self, log: str) -> Header | None:
        """None for a worker's log, or one that holds no conversation."""

    def header_stamp(self, log: str, status: os.stat_result) -> int:
        """Changes whenever its header might."""
        return status.st_ctime_ns

    @abstractmethod
    def titles(self, log: str) -> Iterator[str]:
        """The best first."""

    @abstractmethod
    def resuming(self, session: str) -> list[str]: ...

    def title(self, log: str) -> str:
        return next((text for text in self.titles(log) if text.strip() and not _MARKUP.match(text)), "")

    def supervised(self, arguments: Sequence[str], command: str, hook: Sequence[str], folder: Path) -> list[str]:
        """The arguments for a chat that can be switched. If the host can, it hands the slash `command` to `hook`."""
        return list(arguments)

    def slash_call(self, payload: bytes) -> SlashCall | None:
        return None

    def hook_answer(self, message: str) -> str:
        return message

    def opens_chat(self, arguments: Sequence[str]) -> bool:
        options, operands = self._parse(arguments)
        return self.no_chat.isdisjoint([*(name for name, _ in options), *operands[:1]])

    def lasting(self, arguments: Sequence[str]) -> list[str]:
        """What a restart repeats: the options, without the first prompt."""
        return [word for name, words in self._parse(arguments)[0] if name not in self.opening_options for word in words]

    def _parse(self, arguments: Sequence[str]) -> tuple[list[tuple[str, list[str]]], list[str]]:
        options: list[tuple[str, list[str]]] = []
        operands: list[str] = []
        wants_value = False
        for word in arguments:
            if word == "--":
                break
            if word.startswith("-"):
                options.append((word.partition("=")[0], [word]))
                wants_value = "=" not in word and word not in self.switches
            elif wants_value:
                options[-1][1].append(word)
                wants_value = options[-1][0] in self.list_options
            else:
                operands.append(word)
        return options, operands


def first_rows(log: str, holding: bytes = b"", most: int = HEAD_ROWS) -> Iterator[Any]:
    """Of the log's first rows, those with these bytes in them."""
    with suppress(OSError), open_log(log) as file:
        lines = iter(lambda: file.readline(LONGEST_HEAD_ROW_BYTES), b"")
        yield from _decoded(islice(lines, most), holding)


def last_rows(log: str, holding: bytes) -> Iterator[Any]:
    """The same for its end, the latest first."""
    with suppress(OSError), open(log, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
        yield from _decoded(reversed(file.read(TAIL_BYTES).splitlines()), holding)


def texts_in(content: object) -> list[str]:
    """A message's content is text, or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def _decoded(lines: Iterator[bytes], holding: bytes) -> Iterator[Any]:
    for line in lines:
        if holding in line:
            with suppress(ValueError, RecursionError):
                yield msgspec.json.decode(line)
