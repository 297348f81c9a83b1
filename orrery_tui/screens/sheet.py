"""Sheets over the dashboard. Each is dismissed with an answer, or with None to go back."""

from collections.abc import Iterable, Sequence

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from orrery_tui.actions import CLOSE, TURN, Action
from orrery_tui.widgets.lines import Pane, Typesetter


def key_hints(actions: Iterable[Action]) -> Content:
    """For a sheet's own frame: on a large screen, a footer is far from the question."""
    hints = (
        Content.assemble(
            (action.shown_keys.split()[0], "bold $text-primary"), (f" {action.footer}", "$foreground")
        ).stylize(f"@click=screen.{action.name}")
        for action in actions
        if action.footer
    )
    return Content("  ").join(hints)


class Step(ModalScreen[object]):
    def __init__(self, actions: Sequence[Action]) -> None:
        super().__init__()
        self.key_hints = key_hints(actions)
        for action in actions:
            self._bindings.bind(action.keys, action.name, action.footer or "", show=bool(action.footer), priority=True)

    def action_answer(self, answer: object = None) -> None:
        if self.is_current:  # A key that repeats must not answer the next screen's question.
            self.dismiss(answer)


class Paged(Step):
    """The whole screen: a heading, and pages to turn."""

    def __init__(self) -> None:
        super().__init__((*TURN, CLOSE))
        self.heading, self.pane = Static(), Pane()

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.pane
        yield Footer(show_command_palette=False)


class Sheet(Step):
    """Text that scrolls."""

    def __init__(self, title: str, typesetter: Typesetter, *actions: Action) -> None:
        super().__init__(actions or [CLOSE])
        self.pane = Pane()
        self.pane.border_title, self.pane.border_subtitle = Content(title), self.key_hints
        self._typesetter = typesetter
        self._only_informs = not actions

    def compose(self) -> ComposeResult:
        yield self.pane

    def on_mount(self) -> None:
        self.show(self._typesetter)

    def show(self, typesetter: Typesetter) -> None:
        def sized(width: int) -> list[Content]:
            lines = typesetter(width)
            self.pane.styles.height = len(lines) + self.pane.gutter.height
            return lines

        self.pane.show(sized)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and self._only_informs:
            self.action_answer()
