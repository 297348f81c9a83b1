"""Builds lines of styled text. Nothing here parses markup, so text from logs stays text."""

import os
import re
from collections.abc import Iterable, Sequence

from textual.content import Content

from orrery_engine.core.text import printable, printable_lines
from orrery_engine.evidence.wording import Mark, Tone
from orrery_tui.themes import ERROR, FAINT, QUIET, TONES

BLANK = Content("")
MOST_PROSE_LINES = 2000
LONGEST_PARAGRAPH = 4000
_DIFF_STYLES = {"+": "$text-success", "-": "$text-error"}
_BARS = "▁▂▃▄▅▆▇█"
_BULLET = re.compile(r"(\s{0,12})(?:[-*+]|(\d{1,3}[.)])) +")
_HEADING = re.compile(r"#{1,6} +")
_SPAN = re.compile(r"`([^`]+)`|\*\*([^*]+)\*\*")
_PLACE = re.compile(r"(?<![\w./-])[\w./-]++:\d+")


def marked(mark: Mark) -> Content:
    return Content.styled(str(mark), TONES[mark.tone])


def quiet(text: str) -> Content:
    return Content.styled(text, QUIET)


def fit(text: Content | str, width: int) -> Content:
    """Exactly `width` cells."""
    content = Content(text) if isinstance(text, str) else text
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else BLANK


def spread(left: Content, right: Content, width: int) -> Content:
    """`right` at the right edge, and as much of `left` as fits."""
    return fit(left, width - right.cell_length - 1) + " " + right


def wrap(text: Content | str, width: int) -> list[Content]:
    content = Content(text) if isinstance(text, str) else text
    return content.wrap(max(1, width)) if content.cell_length > width or "\n" in content.plain else [content]


def hanging(lead: Content, text: Content | str, width: int) -> list[Content]:
    first, *rest = wrap(text, width - lead.cell_length)
    return [lead + first, *(line.pad_left(lead.cell_length) for line in rest)]


def labelled(entries: Iterable[tuple[str, Content | str]], label_width: int, width: int) -> list[Content]:
    return [line for label, value in entries for line in hanging(fit(quiet(label), label_width), value, width)]


def prose(text: str, width: int) -> list[Content]:
    """A model's report: its lists, emphasis and file positions are set off; its links are not live."""
    lines: list[Content] = []
    paragraphs = [
        line[start : start + LONGEST_PARAGRAPH]
        for line in printable_lines(text)
        for start in range(0, len(line) or 1, LONGEST_PARAGRAPH)
    ]
    for paragraph in paragraphs:
        if len(lines) >= MOST_PROSE_LINES:
            return [*lines, quiet("… `orrery prove ID --json` has the rest.")]
        if bullet := _BULLET.match(paragraph):
            lines += hanging(quiet(f"{bullet[1]}{bullet[2] or '•'} "), _inline(paragraph[bullet.end() :]), width)
        elif heading := _HEADING.match(paragraph):
            lines += wrap(_inline(paragraph[heading.end() :]).stylize("bold"), width)
        else:
            lines += wrap(_inline(paragraph), width)
    return lines


def _inline(text: str) -> Content:
    styles = ("", "$text-primary", "bold")
    parts = [(part, styles[number % 3]) for number, part in enumerate(_SPAN.split(text)) if part]
    return Content.assemble(*parts).highlight_regex(_PLACE, style="$text-primary")


def page_titles(pages: Iterable[str], current: str) -> Content:
    titles = (
        Content.styled(f"▸ {page}", "bold $text-primary")
        if page == current
        else Content.styled(page, f"not bold {QUIET}")
        for page in pages
    )
    return Content.styled(" · ", FAINT).join(titles)


def sparkline(values: Sequence[int], peak: int, style: str) -> Content:
    bars = [(_BARS[min(7, 1 + value * 6 // max(peak, 1))], style) if value else ("▁", FAINT) for value in values]
    return Content.assemble(*bars)


def remark(sign: str, tone: Tone, text: str, width: int) -> list[Content]:
    return hanging(Content.styled(f"{sign} ", TONES[tone]), printable(text), width)


def fault(text: str) -> Content:
    return Content.styled(f"✗ {printable(text)}", ERROR)


def diff_line(line: str, width: int) -> list[Content]:
    if line.startswith("@@"):
        return wrap(Content.styled(line, "$text-primary"), width)
    style = _DIFF_STYLES.get(line[:1], QUIET)
    return hanging(Content.styled(f"{line[:1]:1} ", style), Content.styled(line[1:], style), width)


def project_cell(workspace: str, width: int) -> Content:
    return fit(quiet(printable(os.path.basename(workspace))), min(16, width // 9))
