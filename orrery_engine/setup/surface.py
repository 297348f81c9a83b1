"""The tool surface: everything that Orrery tells a model. A person approves each version of it."""

import hashlib
import sqlite3
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from orrery_engine import prompts
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import read_ledger
from orrery_engine.hosts.slash_commands import SlashCommand

PROMPTS = Path(prompts.__file__).parent


class Surface(Struct, frozen=True):
    tools: list[dict[str, Any]] = []  # Exactly as the server lists them.
    texts: dict[str, str] = {}  # Role texts, skills and slash commands, by path.

    def canonical(self) -> bytes:
        return msgspec.json.encode(self, order="sorted")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.canonical()).hexdigest()

    def skills(self) -> dict[str, str]:
        return {path.split("/")[1]: text for path, text in self.texts.items() if path.startswith("skills/")}

    def commands(self) -> dict[str, SlashCommand]:
        """Each file holds a line of description, a line of usage, a blank line and the prompt."""
        parts = {Path(path).stem: text.split("\n", 3) for path, text in self.texts.items() if "commands/" in path}
        return {name: SlashCommand(about, usage, prompt) for name, (about, usage, _, prompt) in parts.items()}


@cache
def current_surface() -> Surface:
    """Read once, so that a running server renders what it serves, whatever is installed under it meanwhile."""
    texts = {path.relative_to(PROMPTS).as_posix(): path.read_text("utf-8") for path in sorted(PROMPTS.rglob("*.md"))}
    return Surface(msgspec.json.decode((PROMPTS / "tools.json").read_bytes()), texts)


def approved_surface(context: Context) -> Surface | None:
    """None before the first setup. If something is set up and no approval is left, nothing is approved."""
    if rows := read_ledger(context, "SELECT surface FROM surfaces ORDER BY rowid DESC LIMIT 1"):
        try:
            return msgspec.json.decode(rows[0][0], type=Surface)
        except (msgspec.DecodeError, TypeError):
            return Surface()
    return Surface() if read_ledger(context, "SELECT 1 FROM profiles UNION SELECT 1 FROM connections") else None


def has_changed(context: Context) -> bool:
    return (approved := approved_surface(context)) is not None and approved.digest != current_surface().digest


def require_approved(context: Context) -> None:
    if has_changed(context):
        raise OrreryError(
            "tools-changed: Orrery's tools or instructions differ from those that you approved.",
            "A person must review them with `orrery surface approve` in a terminal, or `d` in orrery-tui. "
            "If that is done, restart this host.",
        )


def record_approval(context: Context, ledger: sqlite3.Connection, *, only_if_first: bool) -> None:
    if not (only_if_first and ledger.execute("SELECT 1 FROM surfaces").fetchone()):
        row = (current_surface().canonical().decode(), context.now().isoformat())
        ledger.execute("INSERT INTO surfaces VALUES (?, ?)", row)
