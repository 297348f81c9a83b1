"""JSON with comments and trailing commas, edited in place so that every other byte stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"|//[^\n]*|/\*.*?\*/|[{}\[\],:]|[^\s{}\[\],:"/\ufeff]+|/|"', re.DOTALL)

_REMARK = re.compile(r"[ \t]*//[^\r\n]*")


Route = Sequence[str | int]  # Keys of objects and positions in arrays, from the top down.


class _Child(NamedTuple):
    key: str | int
    first: int  # Positions among the tokens: of the child with its key, of its value, and of the value's last.
    value: int
    last: int


def loads(text: str) -> dict[str, Any]:
    """Raises ValueError unless the text is an object, or empty."""
    words = [token[0] for token in _tokens(text)]
    kept = [
        word for word, after in zip(words, [*words[1:], ""], strict=False) if word != "," or after not in ("}", "]")
    ]
    value = json.loads(" ".join(kept) or "{}")
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def with_value(text: str, route: Route, value: object) -> str:
    """A new member goes first in its object, a new item last in its array. Raises ValueError if neither fits."""
    text = text if _tokens(text) else text + "{}\n"
    tokens = _tokens(text)
    found = _follow(tokens, route)
    unit = indented[1] if (indented := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    line_break = ("\r\n" if "\r\n" in text else "\n") + unit * len(found)

    def written(part: object) -> str:
        return json.dumps(part, indent=unit, ensure_ascii=False).replace("\n", line_break)

    if len(found) == len(route):
        start, end = tokens[found[-1].value].start(), tokens[found[-1].last].end()
        return (
            text
            if loads(f'{{"old": {text[start:end]}}}')["old"] == value
            else text[:start] + written(value) + text[end:]
        )
    for step in reversed(route[len(found) :]):
        value = {step: value} if isinstance(step, str) else [value]
    opening, whole = found[-1].value if found else 0, written(value)
    if tokens[opening][0] != whole[0]:
        raise ValueError(f"{route[len(found) - 1]} is not {'a table' if isinstance(value, dict) else 'a list'}")
    siblings, addition = _children(tokens, opening), whole[1:-1].rstrip()
    if siblings and isinstance(value, list):
        end = tokens[siblings[-1].last].end()
        return f"{text[:end]},{addition}{text[end:]}"
    remark = _REMARK.match(text, tokens[opening].end())
    cut = remark.end() if remark else tokens[opening].end()
    return text[:cut] + addition + ("," if siblings else line_break) + text[cut:]


def without_value(text: str, route: Route) -> str:
    tokens = _tokens(text)
    found = _follow(tokens, route)
    if len(found) < len(route):
        return text
    member = found[-1]
    before, after = tokens[member.first - 1], tokens[member.last + 1]
    start = len(text[: tokens[member.first].start()].rstrip(" \t"))
    if "//" not in text[before.end() : start]:  # The line break ends a comment there, and must stay.
        start = len(text[:start].rstrip())
    comma = after if after[0] == "," else before if before[0] == "," else None
    cuts = [(start, tokens[member.last].end()), *([comma.span()] if comma else [])]
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]


def _follow(tokens: list[re.Match[str]], route: Route) -> list[_Child]:
    """As much of the route as is there. Of two members with one key it takes the last, as a parser would."""
    found: list[_Child] = []
    for step in route if tokens else ():
        children = {child.key: child for child in _children(tokens, found[-1].value if found else 0)}
        if step not in children:
            break
        found.append(children[step])
    return found


def _children(tokens: list[re.Match[str]], opening: int) -> list[_Child]:
    children: list[_Child] = []
    has_keys, position = tokens[opening][0] == "{", opening + 1
    while tokens[opening][0] in ("{", "[") and tokens[position][0] not in ("}", "]"):
        value = last = position + 2 * has_keys
        depth = 0
        while (depth := depth + (tokens[last][0] in ("{", "[")) - (tokens[last][0] in ("}", "]"))) > 0:
            last += 1
        children.append(_Child(json.loads(tokens[position][0]) if has_keys else len(children), position, value, last))
        position = last + 1 + (tokens[last + 1][0] == ",")
    return children
