"""Whether a person has trusted a hook. Codex skips any other without a word."""

import hashlib
import json
from pathlib import Path
from typing import Any

from orrery_engine.hosts import settings
from orrery_engine.hosts.guard_entry import Entry

_EVENT = "pre_tool_use"
_DEFAULTS = {"async": False, "timeout": 600}


def hook_state(config: dict[str, Any], hooks_file: Path, entry: Entry) -> dict[str, Any]:
    """What config.toml records for the hook at this position."""
    states, position = settings.dig(config, "hooks", "state"), f":{_EVENT}:{entry.group_index}:{entry.handler_index}"
    keys = [key for key in states if key.endswith(position)] if isinstance(states, dict) else []
    own = (states[key] for key in keys if _is_same_place(Path(key.removesuffix(position)), hooks_file))
    return next((state for state in own if isinstance(state, dict)), {})


def fingerprint(entry: Entry) -> str:
    """Trust is given to this digest, and so ends with any change to the hook."""
    identity = {"event_name": _EVENT, **entry.group, "hooks": [_DEFAULTS | entry.handler]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _is_same_place(one: Path, other: Path) -> bool:
    return one.name == other.name and one.parent.resolve() == other.parent.resolve()
