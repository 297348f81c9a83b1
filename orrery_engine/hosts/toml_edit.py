"""Edits one table of a user's TOML in place."""

from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def with_table(text: str, table: str, key: str, entry: dict[str, Any] | None) -> str:
    plain = text.replace("\r\n", "\n")
    document = tomlkit.parse(plain)
    head = ""
    if entry is not None and key not in document.get(table, {}) and not isinstance(document.get(table), InlineTable):
        # At the end of the file, a new table cannot come between a comment and what it is about.
        head, document = plain and plain + "\n" * (2 - plain.endswith("\n")), tomlkit.document()
    parent = document.setdefault(table, tomlkit.table(is_super_table=True))
    if entry is None:
        del parent[key]
    else:
        if key not in parent:
            parent[key] = tomlkit.inline_table() if isinstance(parent, InlineTable) else tomlkit.table()
        for name, value in entry.items():
            if parent[key].get(name) != value:
                parent[key][name] = _inline(value)
    edited = _with_comments_of(plain, head + document.as_string())
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _with_comments_of(original: str, edited: str) -> str:
    """tomlkit removes the comments below a table along with it, though they are about what follows."""
    from difflib import SequenceMatcher

    old, new = original.splitlines(keepends=True), edited.splitlines(keepends=True)
    lines = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += new[new_start:new_end]
        if kind != "equal":
            lines += [line for line in old[old_start:old_end] if line.lstrip().startswith("#") and line not in new]
    return "".join(lines)
