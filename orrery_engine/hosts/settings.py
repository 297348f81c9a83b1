"""A host's own settings file, in JSON or TOML: read leniently, or changed in one entry and nowhere else."""

import tomllib
from pathlib import Path
from typing import Any

from orrery_engine.hosts import jsonc

BOM = "\ufeff"


def parse(path: Path, text: str) -> dict[str, Any]:
    """Raises ValueError."""
    try:
        return tomllib.loads(text.removeprefix(BOM)) if path.suffix == ".toml" else jsonc.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def read(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or cannot be understood."""
    try:
        return parse(path, path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def dig(settings: object, *keys: str) -> Any:
    """None wherever the path leaves the tables."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def with_entry(path: Path, text: str, table: str, key: str, entry: dict[str, Any] | None) -> str:
    """Sets or removes `table.key`. Raises ValueError unless everything else reads as it did before."""
    before = parse(path, text)
    if not isinstance(before.get(table, {}), dict):
        raise ValueError(f"{table} is not a table")
    if dig(before, table, key) == entry:
        return text
    if path.suffix == ".toml":
        from orrery_engine.hosts.toml_edit import with_table

        edited = BOM * text.startswith(BOM) + with_table(text.removeprefix(BOM), table, key, entry)
    else:
        edited = jsonc.without_value(text, (table, key))
        edited = edited if entry is None else jsonc.with_value(edited, (table, key), entry)
    others = {name: value for name, value in before.get(table, {}).items() if name != key}
    if {table: {}} | parse(path, edited) != before | {table: others | ({} if entry is None else {key: entry})}:
        raise ValueError(f"{table} is written in a way that Orrery cannot edit safely")
    return edited
