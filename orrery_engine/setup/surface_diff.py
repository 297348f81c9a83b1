"""What differs between two tool surfaces, with what bears on permissions first."""

from collections.abc import Iterator
from difflib import unified_diff
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.text import plural
from orrery_engine.setup.surface import Surface, approved_surface, current_surface


class Kind(StrEnum):
    NEW_TOOL = "new tool"
    NEW_ARGUMENT = "new argument"
    WEAKENED = "weakened annotation"
    INSTRUCTIONS = "changed instructions"
    ARGUMENTS = "changed arguments"
    RESULT = "changed result"
    REMOVED = "removed tool"
    OTHER = "other change"


_BEAR_ON_PERMISSIONS = (Kind.NEW_TOOL, Kind.NEW_ARGUMENT, Kind.WEAKENED, Kind.INSTRUCTIONS, Kind.ARGUMENTS)


class Difference(Struct, frozen=True, rename="camel"):
    kind: Kind
    subject: str
    permission_bearing: bool
    diff: list[str]


class Review(Struct, frozen=True, rename="camel"):
    changed: bool
    headline: str
    tools_digest: str
    approved_tools_digest: str | None
    differences: list[Difference] = []


def review_surface(context: Context) -> Review:
    approved, present = approved_surface(context), current_surface()
    if approved is None:
        return Review(False, "Nothing is approved yet: the first setup records this surface.", present.digest, None)
    if approved.digest == present.digest:
        return Review(False, "The tool surface is as you approved it.", present.digest, approved.digest)
    found = differences(approved, present)
    bearing = sum(difference.permission_bearing for difference in found)
    headline = f"{plural(len(found), 'change')} since your approval, {bearing} bearing on permissions."
    return Review(True, headline, present.digest, approved.digest, found)


def differences(old: Surface, new: Surface) -> list[Difference]:
    found = [
        Difference(kind, subject, kind in _BEAR_ON_PERMISSIONS, diff_lines(_shown(before), _shown(after)))
        for kind, subject, before, after in _compare(old, new)
        if before != after
    ]
    return sorted(found, key=lambda difference: list(Kind).index(difference.kind))


def diff_lines(before: str, after: str, context: int = 2) -> list[str]:
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=context, lineterm=""))[3:]
    return ["…" if line.startswith("@@") else line for line in lines]


def _compare(old: Surface, new: Surface) -> Iterator[tuple[Kind, str, Any, Any]]:
    before, after = ({str(tool.get("name")): tool for tool in surface.tools} for surface in (old, new))
    for name in sorted(before | after):
        if name not in before or name not in after:
            kind = Kind.NEW_TOOL if name in after else Kind.REMOVED
            yield kind, name, _summary(before.get(name)), _summary(after.get(name))
        else:
            yield from _compare_tool(name, before[name], after[name])
    for path in sorted(old.texts | new.texts):
        yield Kind.INSTRUCTIONS, path, old.texts.get(path), new.texts.get(path)
    if before.keys() == after.keys():
        yield Kind.OTHER, "order of the tools", list(before), list(after)


def _compare_tool(name: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[Kind, str, Any, Any]]:
    for field in sorted(old | new):
        before, after = old.get(field), new.get(field)
        if field == "inputSchema":
            added = sorted(dict(_fields(after)).keys() - dict(_fields(before)))
            subject = f"{name}: {', '.join(added)}" if added else name
            yield Kind.NEW_ARGUMENT if added else Kind.ARGUMENTS, subject, *_outlines(before, after)
        elif field == "outputSchema":
            yield Kind.RESULT, name, *_outlines(before, after)
        elif field == "annotations":
            # A host asks less about a tool that claims to be harmless, and a tool that stops claiming so can do more.
            for hint in sorted((before or {}) | (after or {})):
                was, now = (before or {}).get(hint), (after or {}).get(hint)
                harmless = hint in ("idempotentHint", "title")
                yield Kind.OTHER if harmless else Kind.WEAKENED, f"{name}: {hint}", was, now
        else:
            yield Kind.INSTRUCTIONS if field == "description" else Kind.OTHER, name, before, after


def _summary(tool: dict[str, Any] | None) -> str | None:
    if tool is None:
        return None
    hints = ", ".join(hint.removesuffix("Hint") for hint, holds in tool.get("annotations", {}).items() if holds)
    arguments = (f"  {name}: {kind}" for name, kind in _fields(tool.get("inputSchema")))
    return "\n".join([str(tool.get("description")), f"annotations: {hints or 'none is set'}", *arguments])


def _outlines(before: Any, after: Any) -> tuple[Any, Any]:
    """A line for each field, or the schemas themselves where that would hide the difference."""
    old, new = ("\n".join(f"{name}: {kind}" for name, kind in _fields(schema)) for schema in (before, after))
    return (before, after) if old == new else (old, new)


def _fields(schema: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if not isinstance(schema, dict):
        return
    for name, inner in sorted(schema.get("properties", {}).items()):
        kinds = (option.get("enum") or [option.get("type")] for option in inner.get("anyOf", [inner]))
        notes = [" | ".join(str(word) for kind in kinds for word in kind), inner.get("description")]
        yield prefix + name, ", ".join(filter(None, [*notes, "required" * (name in schema.get("required", ()))]))
        yield from _fields(inner, f"{prefix}{name}.")
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        yield from _fields(inner, prefix)


def _shown(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.format(msgspec.json.encode(value, order="sorted")).decode()
