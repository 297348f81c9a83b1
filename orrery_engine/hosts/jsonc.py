"""JSON with comments and trailing commas, edited in place so that every other byte stays as it was."""

import json
import re
from typing import Any, NamedTuple

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"|//[^\n]*|/\*.*?\*/|[{}\[\],:]|[^\s{}\[\],:"/\ufeff]+|/|"', re.DOTALL)

_REMARK = re.compile(r"[ \t]*//[^\r\n]*")


class _Member(NamedTuple):
    key: str
    first: int  # Positions among the tokens: of the key, and of the value's last.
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


def with_member(text: str, table: str, key: str, value: object) -> str:
    """Sets `table.key`, adding it as its table's first member."""
    text = without_member(text, table, key) if _tokens(text) else text + "{}\n"
    tokens = _tokens(text)
    found = _find(tokens, 0, table)
    opening = tokens[found.first + 2] if found else tokens[0]
    unit = indented[1] if (indented := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    margin = unit if found else ""
    member = json.dumps({key: value} if found else {table: {key: value}}, indent=unit, ensure_ascii=False)[1:-2]
    is_empty = tokens[tokens.index(opening) + 1][0] == "}"
    addition = (member + ("\n" if is_empty else ",")).replace("\n", ("\r\n" if "\r\n" in text else "\n") + margin)
    remark = _REMARK.match(text, opening.end())
    cut = remark.end() if remark else opening.end()
    return text[:cut] + addition + text[cut:]


def without_member(text: str, table: str, key: str) -> str:
    tokens = _tokens(text)
    found = _find(tokens, 0, table)
    if found is None or (member := _find(tokens, found.first + 2, key)) is None:
        return text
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


def _find(tokens: list[re.Match[str]], opening: int, key: str) -> _Member | None:
    """Among the members of the object that opens there, the last with this key, as a parser would take."""
    found, position = None, opening + 1
    while position < len(tokens) and tokens[position][0] != "}":
        last, depth = position + 2, 0
        while (depth := depth + (tokens[last][0] in ("{", "[")) - (tokens[last][0] in ("}", "]"))) > 0:
            last += 1
        if json.loads(tokens[position][0]) == key:
            found = _Member(key, position, last)
        position = last + 1 + (tokens[last + 1][0] == ",")
    return found
