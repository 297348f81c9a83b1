"""Reads the head of a Markdown role file."""

import re
from pathlib import Path

import yaml

from orrery_engine.core.markdown import split_head

_ENTRY = re.compile(r"^([\w-]+)[ \t]*:.*(?:\n(?:[ \t-].*|$))*", re.MULTILINE)


class Frontmatter:
    """Parses each key by itself: hosts load files whose description is not valid YAML, and many are not."""

    def __init__(self, path: Path) -> None:
        head, _ = split_head(path.read_text(encoding="utf-8-sig", errors="replace"))
        self.entries = {entry[1]: entry[0] for entry in _ENTRY.finditer(head)}

    def value(self, key: str, loader: type[yaml.BaseLoader | yaml.SafeLoader] = yaml.SafeLoader) -> object:
        try:
            entry = yaml.load(self.entries.get(key, ""), loader)
        except (yaml.YAMLError, RecursionError, ValueError):
            return None
        return entry.get(key) if isinstance(entry, dict) else None

    def text(self, key: str) -> str | None:
        """The key's value if it is one piece of text, or a list of just one."""
        value = self.value(key, yaml.BaseLoader)  # Keeps a model named 4.10 as it is written.
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        return (value.strip() or None) if isinstance(value, str) else None
