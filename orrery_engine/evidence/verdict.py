"""Reads a reviewer's verdict from its report, strictly: any doubt about `ship` is no verdict."""

import re
from collections.abc import Iterator

from orrery_engine.evidence.proof import Verdict

_WORD = r"(ship|fix[-‐‑– ]?first|rethink)\b(?!-\w)"
# Signs that deny, such as a cross or an empty box, are not decoration.
_DECORATION = str.maketrans("", "", '*_`"“”|✅✔✓🟢🟡🟠🚢🚀️')
_LEAD = re.compile(r"(?:[\s#>+•-]|\d+[.)]\s)*+")
_HEADING = re.compile(r"(?:\w+ )?verdict:?")
_LABEL = re.compile(
    r"^(?:\w+ )?verdict\s++(?=ship|fix|rethink)"
    r"|\bverdict\s*+(?:[:=—–]|-\s|is\b:?\s*+(?=ship|fix|rethink|not))\s*+"
)
_WARNING_SIGNS = re.compile(r"[❌✗⚠🔴🛑 ]*+(?=fix|re)|(?=ship)")
_SENTENCE = re.compile(rf"{_WORD}\s*+(?:$|[.!](?:\s++|$)|[:;,(—–]|-\s)(.*)")
_ANY_WORD = re.compile(rf"{_WORD}[.!]?")
_AGAINST_SHIP = re.compile(
    r"\?|^\W*(?:no|not|never|but|only|when|with|maybe|probably)\b"
    r"(?! (?:\w+ )?(?:block|issue|find|concern|problem|change|defect|bug|regress|nit))"
    r"|\b(?:fix-first|rethink|if|unless|once|after|until|provided|pending|assuming|except|blocked|conditional\w*"
    r"|as long as|subject to|not yet|not ready|not recommended)\b"
)
_DO_NOT_SHIP = re.compile(
    r"(?:^|[.!:;,] )(?:(?:i|we|you|this|it|please|but|so) )*"
    r"(?:do not|don['’]t|never|(?:can|should|must|would) ?not|(?:can|shouldn|wouldn)['’]t) ship"
    r"(?: (?:it|this|yet|as is|until|before|without)\b|\W*$|[.!:;,])"
)
_ENDS_IN_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnever|\bcannot|\bno|\bto)$")


def read_verdict(report: str | None) -> Verdict | None:
    """The one verdict that the report states. None if it states none, differing ones, or hedges."""
    lines = [line for line in _lines(report or "") if line[0]]
    stated = list(_statements(lines))
    # A verdict in a quotation or a code block may be someone else's, unless the report is that or ends with it.
    last_plain = max((number for number, (_, quoted) in enumerate(lines) if not quoted), default=-1)
    verdicts = {verdict for _, verdict in stated}
    if verdicts == {Verdict.SHIP}:
        own = any(not lines[number][1] or number > last_plain for number, _ in stated)
        if not own or any(_DO_NOT_SHIP.search(text) for text, _ in lines):
            return None
    return verdicts.pop() if len(verdicts) == 1 else None


def findings(report: str | None) -> str:
    """The report without the lines that only state the verdict."""

    def only_states(text: str) -> bool:
        label = _LABEL.match(text)
        return bool(_HEADING.fullmatch(text) or _ANY_WORD.fullmatch(text[label.end() :] if label else text))

    return "\n".join(line for line in (report or "").splitlines() if not only_states(_bare(line))).strip()


def _lines(report: str) -> Iterator[tuple[str, bool]]:
    """Each line without its Markdown, and whether it is quoted."""
    fenced = False
    for line in report.splitlines():
        if line.lstrip().startswith(("```", "~~~")) and line.count("```") < 2:
            fenced = not fenced
        else:
            yield _bare(line), fenced or line.lstrip().startswith(">")


def _bare(line: str) -> str:
    plain = line.lower().replace("_first", "-first").translate(_DECORATION)
    lead = _LEAD.match(plain)
    return plain[lead.end() if lead else 0 :].rstrip(" \t#")


def _statements(lines: list[tuple[str, bool]]) -> Iterator[tuple[int, Verdict | None]]:
    """None stands for a verdict that is announced and then not plainly given."""
    before = ""
    for number, (text, _) in enumerate(lines):
        if _HEADING.fullmatch(text):
            pass
        elif _HEADING.fullmatch(before):
            yield number, _verdict(text)
        elif _LABEL.search(text):
            _, *labelled = _LABEL.split(text)
            yield from ((number, _verdict(part)) for part in labelled)
        elif _ANY_WORD.fullmatch(text):
            yield number, None if _ENDS_IN_DENIAL.search(before) else _verdict(text)
        # With no label, "Rethink: the cache" is a finding unless it opens or closes the report, and "Ship: no" is no.
        elif number in (0, len(lines) - 1) and (verdict := _verdict(text)) and not text.startswith("ship:"):
            yield number, verdict
        before = text


def _verdict(text: str) -> Verdict | None:
    signs = _WARNING_SIGNS.match(text)
    if (found := signs and _SENTENCE.match(text, signs.end())) is None:
        return None
    word, rest = found.groups()
    if word == Verdict.SHIP:
        return None if _AGAINST_SHIP.search(rest) else Verdict.SHIP
    # "fix-first: then it can ship" explains; "fix-first, ship" lists two.
    if _ANY_WORD.fullmatch(rest.strip(" .)").removeprefix("or ")):
        return None
    return Verdict.FIX_FIRST if word.startswith("fix") else Verdict.RETHINK
