"""Edits of a host's own settings file, and the way back from them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from orrery_engine.core.errors import OrreryError
from orrery_engine.setup.ownership import digest
from orrery_engine.setup.plan import common_ends
from orrery_engine.setup.store import Undo


def undo_of(original: str | None, edited: str) -> Undo:
    start, end = common_ends(original or "", edited)
    replaced = None if original is None else original[start : len(original) - end]
    return Undo(digest(edited.encode()), start, len(edited) - start - end, replaced)


def undone(path: Path, content: bytes | None, undo: Undo | None, remove_entry: Callable[[str], str]) -> str | None:
    """The settings without Orrery's entry. None if there would be no file."""
    if content is None:
        return None
    text = text_of(path, content)
    if undo and undo.digest == digest(content):
        return None if undo.original is None else text[: undo.start] + undo.original + text[undo.start + undo.length :]
    return remove_entry(text)


def text_of(path: Path, content: bytes | None) -> str:
    try:
        return (content or b"").decode()
    except UnicodeDecodeError:
        raise OrreryError(f"{path} is not UTF-8.", "Save it as UTF-8, then try again.") from None


@contextmanager
def editing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise OrreryError(f"{path} cannot be edited: {error}.", "Mend it, then try again.") from None
