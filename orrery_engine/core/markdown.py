"""Markdown that is read for its head, or written so that text from outside stays text."""

import re
from collections.abc import Sequence

from orrery_engine.core.text import printable

_HEAD = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def split_head(text: str) -> tuple[str, str]:
    """What stands between the opening pair of --- lines, if there is one, and the rest."""
    head = _HEAD.match(text)
    return (head[1], text[head.end() :]) if head else ("", text)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def code_span(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {printable(text)} {fence}" if len(fence) > 1 else f"`{printable(text)}`"


def code_block(text: str, language: str = "") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def markdown_table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
