"""One card for each body: its pin, and what it is doing."""

from collections.abc import Mapping
from datetime import datetime

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from orrery_engine.core.bodies import Body
from orrery_engine.core.pins import Pin
from orrery_engine.core.text import plural, printable, short_count, short_duration
from orrery_engine.evidence.index.queries import Summary
from orrery_engine.evidence.lanes import Lane
from orrery_engine.evidence.wording import WORKING, Mark, Tone, mark_of, routing
from orrery_tui.themes import PURPOSES, TONES, colour_of
from orrery_tui.typeset import BLANK, fit, marked, quiet, spread

_ROOMY = 28


def current_lane(summary: Summary, body: Body) -> Lane | None:
    """The one to report: a worker that has gone wrong and goes on, else one that works, else the latest."""
    working = [lane for lane in summary.working if lane.body is body]
    return min(working, key=lambda lane: not lane.went_wrong, default=summary.latest.get(body))


def age(moment: datetime | None, now: datetime) -> str:
    seconds = (now - moment).total_seconds() if moment else 0
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return ""


class BodyCard(Widget):
    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, body: Body) -> None:
            super().__init__()
            self.body = body

    def __init__(self, body: Body) -> None:
        super().__init__(id=body.value)
        self.body = body
        self._lane: Lane | None = None
        self._pin = Pin()
        self._host: str | None = None
        self._working = 0
        self._now: datetime | None = None

    def show(self, summary: Summary, pins: Mapping[str, Pin], now: datetime) -> None:
        lane = self._lane = current_lane(summary, self.body)
        self._host = lane.host if lane else next(iter(pins), None)
        self._pin = pins.get(self._host or "", Pin())
        if lane and lane.pinned_model and (lane.is_working(now) or not self._pin.model):
            self._pin = Pin(model=lane.pinned_model, effort=lane.pinned_effort)
        self._working = sum(other.body is self.body for other in summary.working)
        self._now = now
        usage = summary.usage.get(self.body)
        self.border_subtitle = quiet(f"{short_count(usage.tokens)} · {short_duration(usage.seconds)}") if usage else ""
        self.set_class(self._working > 0, "-live")
        self.on_resize()

    def on_resize(self) -> None:
        note = PURPOSES[self.body] if self.size.width >= _ROOMY else printable(self._pin.effort or "")
        name = Content.styled(self.body.title(), f"bold {colour_of(self.body)}")
        self.border_title = name + quiet(f" · {note}") if note else name
        self.refresh()

    def on_click(self) -> None:
        self.post_message(self.Clicked(self.body))

    def render(self) -> Content:
        width, lane, pin = self.size.width, self._lane, self._pin
        roomy = width >= _ROOMY
        pinned = Content(routing(pin.model, pin.effort if roomy else None)) or quiet("no pin")
        if lane and lane.observed and lane.pinned == pin.model:  # Or it would read as the model that ran.
            pinned = pinned.stylize("strike", 0, len(lane.pinned or ""))
        if roomy and self._host and pinned.cell_length + len(self._host) < width:
            pinned = spread(pinned, quiet(self._host), width)
        lines = [self._state(width), fit(pinned, width)]
        if self.size.height > len(lines):
            lines.append(fit(quiet(printable(lane.title or "")), width) if lane else BLANK)
        return Content("\n").join(lines)

    def _state(self, width: int) -> Content:
        lane, now = self._lane, self._now
        if lane is None or now is None:
            off = self.body is Body.LUNA and not self._pin.model
            return marked(Mark("○", "not enabled" if off else "idle", Tone.QUIET))
        mark = mark_of(lane, now)
        if mark is WORKING and self._working > 1:
            return Content.styled(f"{mark.sign} {plural(self._working, 'worker')}", TONES[mark.tone])
        if lane.is_working(now) and lane.started:
            notes = [short_duration((now - lane.started).total_seconds())]
        else:
            past = age(lane.updated, now)
            notes = [f"{past} ago", past] if past else ["just now", "now"]
        note = next((note for note in notes if len(f"{mark} {note}") <= width), "")
        return spread(marked(mark), quiet(note), width) if note else marked(mark)
