"""The base of every list: a cursor that keys and the mouse move."""

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message

from orrery_tui.typeset import quiet
from orrery_tui.widgets.lines import LineView


class CursorList(LineView):
    class Moved(Message):
        """The item under the cursor is another one, or has changed."""

    class Opened(Message):
        pass

    cursor = _total = 0

    def action_step(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and self.scroll_offset.y + offset.y < self._total:
            self.move_to(self.scroll_offset.y + offset.y)
            if event.chain > 1:
                self.post_message(self.Opened())

    def move_to(self, position: int, *, reveal: bool = True) -> None:
        self.cursor = max(0, min(position, self._total - 1))
        self.border_subtitle = quiet(f"{self.cursor + 1:,} of {self._total:,}") if self._total else ""
        if reveal:
            self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def set_length(self, total: int) -> None:
        self._total, self.virtual_size = total, Size(0, total)

    def with_cursor(self, line: Content, position: int) -> Content:
        shade = "on $primary 22%" if self.has_focus else "on $foreground 9%"
        return (
            Content.assemble(("▌", "$primary"), line).stylize_before(shade) if position == self.cursor else " " + line
        )
