"""The orrery: the four bodies round the parent. One that works is lit, and moves."""

import math
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from textual.content import Content
from textual.widget import Widget

from orrery_engine.core.bodies import Body
from orrery_engine.evidence.index.queries import Summary
from orrery_engine.evidence.wording import WORKING, Tone, mark_of
from orrery_tui.themes import QUIET, TONES, colour_of
from orrery_tui.widgets.cards import current_lane

# Each orbit's share of the largest, and where its body rests, in degrees.
_ORBITS = {Body.TERRA: (0.34, 235), Body.ASTRA: (0.56, 50), Body.SOL: (0.78, 310), Body.LUNA: (1.0, 130)}
_ORBIT = "$foreground 22%"
_DEGREES_PER_SECOND = 6
_BRAILLE_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))

Cell = tuple[int, int]


class Orrery(Widget):
    ALLOW_SELECT = False
    BORDER_TITLE = "Orrery"

    _summary = Summary()
    _now: datetime | None = None

    def show(self, summary: Summary, now: datetime) -> None:
        if summary.working or summary != self._summary:
            self.refresh()
        self._summary, self._now = summary, now

    def render(self) -> Content:
        width, height = self.size
        cells: dict[Cell, tuple[str, str]] = {}
        labels: list[tuple[Cell, str, str]] = [((width // 2, height // 2), "◉ parent", "bold")]
        for body, (share, angle) in _ORBITS.items():
            lane, now = current_lane(self._summary, body), self._now
            sign, style, ring = "○", QUIET, _ORBIT
            if lane and now:
                mark = mark_of(lane, now)
                sign, style = mark.sign, TONES[Tone.BAD] if lane.went_wrong else colour_of(body)
                if lane.is_working(now) and lane.started:
                    angle += int((now - lane.started).total_seconds()) * _DEGREES_PER_SECOND
                    style, ring = f"bold {style}" if mark is WORKING else style, colour_of(body)
            cells |= {cell: (dots, ring) for cell, dots in _ring(share, width, height).items()}
            x, y = _dot(share, angle, width, height)
            labels.append(((x // 2, y // 4), f"{sign} {body.title()}", style))
        for (x, y), label, style in labels:
            start = max(0, min(x - len(label) // 2 - 1, width - len(label) - 2))
            cells |= {(start + step, y): (letter, style) for step, letter in enumerate(f" {label} ")}
        return Content("\n").join(_row([cells.get((x, y), (" ", _ORBIT)) for x in range(width)]) for y in range(height))


def _row(cells: list[tuple[str, str]]) -> Content:
    runs = groupby(cells, key=lambda cell: cell[1])
    return Content.assemble(*(("".join(letter for letter, _ in run), style) for style, run in runs))


def _dot(share: float, degrees: float, width: int, height: int) -> Cell:
    """A point on an orbit, in Braille dots: two across and four down in each cell."""
    across = width - 2.5
    down = min(height * 2 - 2.5, across)
    angle = math.radians(degrees)
    return int(width + share * across * math.cos(angle)), int(height // 2 * 4 + 1 + share * down * math.sin(angle))


@lru_cache(maxsize=16)
def _ring(share: float, width: int, height: int) -> dict[Cell, str]:
    dots: dict[Cell, int] = {}
    count = max(1, int(share * width * 12))
    for step in range(count):
        x, y = _dot(share, step * 360 / count, width, height)
        dots[x // 2, y // 4] = dots.get((x // 2, y // 4), 0) | _BRAILLE_DOTS[y % 4][x % 2]
    return {cell: chr(0x2800 + pattern) for cell, pattern in dots.items()}
