"""A token stands for exactly the entries that one read showed."""

import re
from contextlib import suppress

from orrery_engine.core import files
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.memory.entries import Entry
from orrery_engine.memory.marks import digest

MOST_KEPT = 200


class Shown(files.Versioned):
    memory: str = ""
    ids: list[str] = []
    all_own: bool = True


def issue(context: Context, memory: str, entries: list[Entry]) -> str | None:
    """None where the state folder is read-only."""
    shown = Shown(memory, sorted(entry.id for entry in entries), all(entry.own for entry in entries))
    with suppress(OSError):
        folder, token = context.private_folder("memory", "reads"), digest(repr(shown))
        files.save(folder / token, shown)
        with suppress(FileNotFoundError):  # Another reader tidies too.
            for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-MOST_KEPT]:
                old.unlink()
        return token
    return None


def redeem(context: Context, memory: str, token: str) -> Shown:
    shown = files.load(context.state / "memory/reads" / token, Shown) if re.fullmatch("[0-9a-f]{16}", token) else None
    if shown is None or shown.memory != memory:
        raise OrreryError("That token is not from a recent read of this memory.", "Read it again, and use its token.")
    return shown
