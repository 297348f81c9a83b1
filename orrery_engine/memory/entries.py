"""An entry and its file: Markdown under a few properties, which an editor may save in its own way."""

import hmac
import os
import re
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from orrery_engine.memory.marks import digest

LONGEST_ENTRY = 16_000  # Characters.
LARGEST_FILE = 128 * 1024
_FILE = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*\n(.*)", re.DOTALL)
_PROPERTY = re.compile(r"^([\w-]+):(.*(?:\n[ -].*)*)", re.MULTILINE)
_ID = re.compile(r"\b[0-9a-f]{16}\b")
_NOT_IN_A_NAME = re.compile(r"[^\w .@+-]+")


class Entry(Struct, rename="camel"):
    id: str  # Of the contents too: an entry that was edited is one that nobody has read or superseded.
    author: str
    via: str  # The host whose model wrote it.
    written: datetime
    text: str
    supersedes: list[str]
    own: bool = False  # Sealed with this machine's key. An author's name is only a claim.

    @property
    def byline(self) -> str:
        return f"{self.author} via {self.via}" if self.via else self.author


def make(author: str, via: str, written: datetime, text: str, supersedes: list[str]) -> Entry:
    author, via, written = plain_name(author) or "unknown", plain_name(via), written.astimezone(UTC)
    return Entry(digest(author, via, written.isoformat(), text, *supersedes), author, via, written, text, supersedes)


def plain_name(name: str) -> str:
    return " ".join(_NOT_IN_A_NAME.sub(" ", name[:200]).split())[:60].strip(" @-")


def tidy(text: str) -> str:
    """Without what editors change unasked."""
    return "\n".join(line.rstrip() for line in text.removeprefix("\ufeff").splitlines()).strip("\n")


def file_name(entry: Entry) -> str:
    return f"{entry.written:%Y-%m-%d-%H%M%S}-{entry.author.replace(' ', '-')[:20]}-{entry.id}.md"


def encode(entry: Entry, key: str | None) -> bytes:
    properties = {
        "author": entry.author,
        "via": entry.via,
        "written": entry.written.isoformat(),
        "supersedes": " ".join(entry.supersedes),
        "seal": key and _seal(entry, key),
    }
    head = "".join(f'{name}: "{value}"\n' for name, value in properties.items() if value)
    return f"---\norrery: 1\n{head}---\n\n{entry.text}\n".encode()


def scan(folder: Path, key: str) -> tuple[list[Entry], list[str]]:
    """The entries, and the names of the Markdown files that are none."""
    files = _read_all(folder, key).items()
    return [entry for _, entry in files if entry], [ascii(name)[1:-1] for name, entry in files if entry is None]


def delete(folder: Path, entry_id: str) -> None:
    """Its file may have been renamed, or doubled by a conflict."""
    for name, entry in _read_all(folder, "").items():
        if entry and entry.id == entry_id:
            (folder / name).unlink()


def _read_all(folder: Path, key: str) -> dict[str, Entry | None]:
    try:
        listing = [each for each in os.scandir(folder) if each.name.endswith(".md") and each.name[0] != "."]
    except FileNotFoundError:
        return {}
    found: dict[str, Entry | None] = {}
    for each in listing:
        try:
            found[each.name] = _decode(_content_of(each), key)
        except (OSError, ValueError, KeyError, OverflowError):
            found[each.name] = None
    return found


def _content_of(file: os.DirEntry[str]) -> str:
    # A link from a teammate could point at any file of the user's.
    if not file.is_file(follow_symlinks=False) or (size := file.stat().st_size) > LARGEST_FILE:
        raise ValueError
    with open(file, "rb", buffering=0) as stream:
        content = stream.read(size)
    return content.decode(errors="replace")


def _decode(content: str, key: str) -> Entry:
    """Not with a YAML parser, which would take seconds for a large memory."""
    if not (parts := _FILE.fullmatch(tidy(content))):
        raise ValueError
    said = {name: value.strip(" \n\"'") for name, value in _PROPERTY.findall(parts[1])}
    if said["orrery"] != "1" or len(text := parts[2].strip("\n")) > LONGEST_ENTRY:
        raise ValueError
    written, supersedes = datetime.fromisoformat(said["written"]), _ID.findall(said.get("supersedes", ""))
    entry = make(said.get("author", ""), said.get("via", ""), written, text, supersedes)
    if not 1970 < entry.written.year < 9000:
        raise ValueError
    entry.own = hmac.compare_digest(said.get("seal", "").encode(), _seal(entry, key).encode())
    return entry


def _seal(entry: Entry, key: str) -> str:
    sealed = "\0".join((entry.id, entry.author, entry.via, *entry.supersedes, "", entry.text))
    return hmac.digest(key.encode(), sealed.encode(), "sha256").hex()[:32]
