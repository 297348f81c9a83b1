"""The base of every scrolling view: it paints only the lines that are in sight."""

from collections.abc import Callable

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from orrery_tui.actions import MOVE, bindings

Typesetter = Callable[[int], list[Content]]  # From a width to lines.


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS = bindings(MOVE)
    ALLOW_SELECT = False

    @property
    def room(self) -> Size:
        return self.scrollable_content_region.size

    def line_at(self, position: int) -> Content | None:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        width = self.room.width
        if not (line := self.line_at(self.scroll_offset.y + y)):
            return Strip.blank(width, self.rich_style)
        return Visual.to_strips(self, line, width, 1, self.visual_style, pad=True)[0]

    def action_step(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(1, self.room.height - 1))

    def action_edge(self, direction: int) -> None:
        self.action_step(direction * self.virtual_size.height)


class Pane(LineView):
    """Shows what a typesetter gives for its width."""

    _typesetter: Typesetter | None = None
    _lines: list[Content] = []
    _subject: object = None

    def show(self, typesetter: Typesetter, subject: object = None) -> None:
        """The scroll position is kept for as long as the subject is the same."""
        self._typesetter = typesetter
        if subject != self._subject:
            self._subject = subject
            self.scroll_to(y=0, animate=False, immediate=True)
        self._typeset()

    def on_resize(self) -> None:
        self._typeset()

    def line_at(self, position: int) -> Content | None:
        return self._lines[position] if position < len(self._lines) else None

    def _typeset(self) -> None:
        if self._typesetter and self.room.width > 0:
            self._lines = self._typesetter(self.room.width)
            self.virtual_size = Size(0, len(self._lines))
            self.refresh()
