"""The list of lanes. It holds only a window of them, however many there are."""

from datetime import datetime

from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from orrery_engine.core.text import printable, short_count, short_duration, short_id
from orrery_engine.evidence import wording
from orrery_engine.evidence.board import MARGIN, Page, Viewport
from orrery_engine.evidence.lanes import Lane
from orrery_engine.evidence.proof import Status
from orrery_tui.themes import ERROR, QUIET, TONES, colour_of
from orrery_tui.typeset import fit, marked, project_cell, quiet
from orrery_tui.widgets.cursor_list import CursorList

_ROOMY, _WIDE = 100, 130


class LaneList(CursorList):
    class NeedsPage(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.page = Page()
        self.selected: Lane | None = None
        self._now: datetime | None = None
        self._with_project = False
        self._placeholder = ""
        self._who_width = self._mark_width = 0
        self._painted: dict[tuple[int, int], Strip] = {}

    def viewport(self) -> Viewport:
        # At the top, the cursor stays with whichever lane is newest.
        lane = self.page.lane_at(self.cursor) if self.cursor else None
        return Viewport(self.scroll_offset.y, self.room.height, self.cursor, lane.key if lane else None)

    def rewind(self) -> None:
        self.cursor = 0
        if self.scroll_offset.y:
            self.scroll_to(y=0, animate=False, immediate=True)

    def show(self, page: Page, now: datetime, *, with_project: bool, placeholder: str) -> None:
        in_sight = 0 <= self.cursor - self.scroll_offset.y < self.room.height
        self.page, self._now, self._with_project, self._placeholder = page, now, with_project, placeholder
        self._who_width = max((len(wording.who(role)) for role in {lane.role for lane in page.lanes}), default=0)
        self._mark_width = 14 if any(lane.status is Status.UNOBSERVABLE for lane in page.lanes) else 12
        self._painted.clear()
        self.set_length(page.total)
        if page.shift and self.scroll_offset.y:
            self.scroll_to(y=self.scroll_offset.y + page.shift, animate=False, immediate=True, force=True)
        self.move_to(self.cursor + page.shift, reveal=in_sight)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        first, last = int(new_value) - MARGIN // 3, int(new_value) + self.room.height + MARGIN // 3
        if self.page.total and not all(map(self.page.lane_at, (max(0, first), min(last, self.page.total - 1)))):
            self.post_message(self.NeedsPage())

    def move_to(self, position: int, *, reveal: bool = True) -> None:
        super().move_to(position, reveal=reveal)
        self.selected = self.page.lane_at(self.cursor) or (self.selected if self.page.total else None)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted.clear()

    def render_line(self, y: int) -> Strip:
        """Moving the cursor repaints two rows, not the whole list."""
        position = self.scroll_offset.y + y
        if position == self.cursor:
            return super().render_line(y)
        key = (position, self.room.width)
        if key not in self._painted:
            self._painted[key] = super().render_line(y)
        return self._painted[key]

    def line_at(self, position: int) -> Content | None:
        if not self.page.total and position == 0:
            return quiet(f" {self._placeholder}")
        lane = self.page.lane_at(position)
        if lane is None or self._now is None:
            return None
        return self.with_cursor(self._row(lane, self._now, self.room.width - 1), position)

    def _row(self, lane: Lane, now: datetime, width: int) -> Content:
        mark = wording.mark_of(lane, now)
        roomy, wide = width >= _ROOMY, width >= _WIDE
        left = [
            fit(quiet(wording.when(lane.started, now)), 6),
            *[project_cell(lane.workspace or "", width)] * self._with_project,
            fit(Content.styled(wording.who(lane.role), colour_of(lane.body)), min(self._who_width, width // 7)),
            fit(
                printable(lane.title) if lane.title else quiet(printable(short_id(lane.id))),
                width * (22 if roomy else 26) // 100,
            ),
            fit(marked(mark), self._mark_width),
        ]
        right = [fit(quiet(lane.host), 14)] * wide
        right += [quiet(f"{short_count(lane.tokens):>5} {short_duration(lane.seconds):>6}")] * roomy
        style = (ERROR if mark.tone is wording.Tone.BAD else TONES[mark.tone]) if lane.went_wrong else QUIET
        gap = "  " if roomy else " "
        rest = width - sum(cell.cell_length + len(gap) for cell in (*left, *right))
        detail = fit(Content.styled(wording.headline(lane, now, brief=rest < 64), style), rest)
        return Content(gap).join([*left, detail, *right])
