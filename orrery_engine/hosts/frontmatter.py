"""Reads the head of a Markdown role file."""

import re
from pathlib import Path

from orrery_engine.core.markdown import split_head

_ENTRY = re.compile(r"^([\w-]+)[ \t]*:.*(?:\n(?:[ \t-].*|$))*", re.MULTILINE)
_ONE_WORD = re.compile(r"[\w-]+: +(\w[\w./-]*)\n*", re.ASCII)


class Frontmatter:
    """Parses each key by itself: hosts load files whose description is not valid YAML, and many are not."""

    def __init__(self, path: Path) -> None:
        head, _ = split_head(path.read_text(encoding="utf-8-sig", errors="replace"))
        self.entries = {entry[1]: entry[0] for entry in _ENTRY.finditer(head)}

    def value(self, key: str, *, as_written: bool = False) -> object:
        if key not in self.entries:
            return None
        if as_written and (word := _ONE_WORD.fullmatch(self.entries[key])):
            return word[1]  # Most pins are one word, and importing the parser is a twentieth of a whole listing.
        import yaml

        try:
            entry = yaml.load(self.entries[key], yaml.BaseLoader if as_written else yaml.SafeLoader)
        except (yaml.YAMLError, RecursionError, ValueError):
            return None
        return entry.get(key) if isinstance(entry, dict) else None

    def text(self, key: str) -> str | None:
        """The key's value if it is one piece of text, or a list of just one."""
        value = self.value(key, as_written=True)  # Keeps a model named 4.10 as it is written.
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        return (value.strip() or None) if isinstance(value, str) else None
