"""A sheet of text over the dashboard."""

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer

from orrery_tui.actions import AGREE, CLOSE, bindings
from orrery_tui.widgets.lines import Pane, Typesetter


class Sheet(ModalScreen[bool]):
    BINDINGS = bindings([CLOSE])

    def __init__(self, title: str | Content, typesetter: Typesetter) -> None:
        super().__init__()
        self._pane = Pane()
        self._pane.border_title = Content(title) if isinstance(title, str) else title
        self._typesetter = typesetter

    def compose(self) -> ComposeResult:
        yield self._pane
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.show(self._typesetter)

    def show(self, typesetter: Typesetter) -> None:
        def sized(width: int) -> list[Content]:
            lines = typesetter(width)
            self._pane.styles.height = len(lines) + self._pane.gutter.height
            return lines

        self._pane.show(sized)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(False)


class Question(Sheet):
    BINDINGS = bindings([AGREE, CLOSE._replace(keys="escape,n,q", footer="no")])
