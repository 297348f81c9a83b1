"""Reads a reviewer's verdict from its report, strictly."""

import re

from orrery_engine.evidence.proof import Verdict

_WORD = r"(ship|fix[-‐‑– ]?first|rethink)\b(?!-\w)"
_DECORATION = str.maketrans("", "", '*_`"“”[]|✅✔✓❌✗⚠🚢️')
_LEAD = re.compile(r"(?:[\s#>+•-]|\d+[.)]\s)*+")
_LABEL = re.compile(r"(?:(?:final|overall|my|review) )?verdict(?:\s*+(?:[:=—–-]|is\b:?|$)\s*+|\s++(?=ship|fix|re))")
_STATEMENT = re.compile(rf"{_WORD}\s*+(?:$|([.!])(?:\s++|$)|[:;,(—–]|-\s)(.*)")
_ANY_WORD = re.compile(rf"\b{_WORD}")
_OTHER_THAN_SHIP = re.compile(r"\b(?:fix-first|rethink)\b")
_CONDITION = re.compile(r"\b(?:if|unless|once|after|when|until|provided|pending|but|only|except|maybe|not yet)\b|\?")
_DENIAL = re.compile(r"\s*+(?:no|not|never)\W*$")
_DO_NOT_SHIP = re.compile(
    r"(?:^|[.!:;,] )(?:(?:i|we|you|this|it|please|but|so) )*"
    r"(?:do not|don['’]t|never|(?:can|should|must|would) ?not|(?:can|shouldn|wouldn)['’]t) ship"
    r"(?: (?:it|this|yet|as is|until|before|without)\b|\W*$|[.!:;,])"
)


def read_verdict(report: str | None) -> Verdict | None:
    """The one verdict that the report states. None if it states none, differing ones, or hedges."""
    lines = [_bare(line) for line in (report or "").splitlines()]
    written = [number for number, line in enumerate(lines) if line]
    stated: set[Verdict | None] = set()
    after_label = False
    for number in written:
        line = lines[number]
        label = _LABEL.match(line)
        if label and label.end() == len(line):
            after_label = True
            continue
        if label or after_label:
            stated.add(_statement(line[label.end() :] if label else line))
        # Away from the report's first and last line, "Rethink: the cache" is a finding.
        elif number in (written[0], written[-1]) or _ANY_WORD.fullmatch(line.rstrip(".!")):
            verdict = _statement(line)
            if verdict and _stands_alone(lines, number):
                stated.add(verdict)
        after_label = False
    if stated == {Verdict.SHIP} and any(map(_DO_NOT_SHIP.search, lines)):
        return None
    return stated.pop() if len(stated) == 1 else None


def findings(report: str | None) -> str:
    """The report without the lines that only state the verdict."""
    kept = []
    for line in (report or "").splitlines():
        bare = _bare(line)
        label = _LABEL.match(bare)
        rest = bare[label.end() :] if label else bare
        if not ((label and not rest) or _ANY_WORD.fullmatch(rest.rstrip(".!"))):
            kept.append(line)
    return "\n".join(kept).strip()


def _bare(line: str) -> str:
    plain = line.replace("_first", "-first").replace("_FIRST", "-first").translate(_DECORATION)
    lead = _LEAD.match(plain)
    return plain[lead.end() if lead else 0 :].rstrip(" \t#").lower()


def _stands_alone(lines: list[str], number: int) -> bool:
    """False for a line that only continues a wrapped sentence, such as "do not" and then "ship"."""
    before = lines[number - 1] if number else ""
    return not before or before[-1] in ".!:)" or _ANY_WORD.match(before) is not None


def _statement(text: str) -> Verdict | None:
    if (found := _STATEMENT.match(text)) is None:
        return None
    word, full_stop, rest = found.groups()
    verdict = Verdict.FIX_FIRST if word.startswith("fix") else Verdict(word)
    if verdict is not Verdict.SHIP:
        # "fix-first: then it can ship" explains; "fix-first, ship" lists two.
        return None if _ANY_WORD.fullmatch(rest.strip(" .)").removeprefix("or ")) else verdict
    hedged = _OTHER_THAN_SHIP.search(rest) or _DENIAL.match(rest) or (not full_stop and _CONDITION.search(rest))
    return None if hedged else verdict
