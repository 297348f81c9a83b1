"""The guard's entry among a host's hooks. Claude Code and Codex list them in the same JSON."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from orrery_engine.hosts import jsonc, settings
from orrery_engine.hosts.guard import EVENT, Guard

_SCRIPT = Path(__file__).with_name("guard_hook.py")
_GROUPS = ("hooks", EVENT)
_TIMEOUT_SECONDS = 10


class Entry(NamedTuple):
    group: dict[str, Any]
    group_index: int
    handler_index: int
    python: str
    script: str
    ledger: str

    @property
    def handler(self) -> dict[str, Any]:
        return dict(self.group["hooks"][self.handler_index])

    @property
    def is_alone(self) -> bool:
        """Otherwise the user has added to the group, whose matcher is then theirs too."""
        return len(self.group["hooks"]) == 1


def hook_command(guard: Guard, ledger: Path) -> str:
    # Python exits 2 if the script has gone, and on that a host would block every agent's tools.
    return shlex.join([sys.executable, "-I", "-S", str(_SCRIPT), guard.package, str(ledger)]) + " || exit 1"


def find_entry(document: dict[str, Any]) -> Entry | None:
    for group_index, group in enumerate(_items(document, *_GROUPS)):
        for handler_index, handler in enumerate(_items(group, "hooks")):
            with suppress(ValueError):
                python, _, _, script, _, ledger, *_ = shlex.split(str(settings.dig(handler, "command")))
                if Path(script).parts[-3:] == _SCRIPT.parts[-3:]:
                    return Entry(group, group_index, handler_index, python, script, ledger)
    return None


def is_followed_by_others(document: dict[str, Any], entry: Entry) -> bool:
    if entry.is_alone:
        return entry.group_index < len(_items(document, *_GROUPS)) - 1
    return entry.handler_index < len(entry.group["hooks"]) - 1


def with_entry(text: str, guard: Guard, ledger: Path) -> str:
    """A new entry goes last and an old one stays in its place, since Codex trusts a hook by its position."""
    document, command = jsonc.loads(text), hook_command(guard, ledger)
    if entry := find_entry(document):
        group = (*_GROUPS, entry.group_index)
        text = jsonc.with_value(text, (*group, "hooks", entry.handler_index, "command"), command)
        return jsonc.with_value(text, (*group, "matcher"), guard.matcher) if entry.is_alone else text
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    place = (*_GROUPS, len(_items(document, *_GROUPS)))
    return jsonc.with_value(text, place, {"matcher": guard.matcher, "hooks": [handler]})


def without_entry(text: str) -> str:
    while entry := find_entry(jsonc.loads(text)):
        group = (*_GROUPS, entry.group_index)
        text = jsonc.without_value(text, group if entry.is_alone else (*group, "hooks", entry.handler_index))
    return text


def _items(table: object, *keys: str) -> list[Any]:
    return found if isinstance(found := settings.dig(table, *keys), list) else []
