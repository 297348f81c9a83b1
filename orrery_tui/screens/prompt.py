"""A sheet that asks for one line of text."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from orrery_tui.actions import BACK, ENTER, bindings
from orrery_tui.screens.sheet import Step, key_hints


class _Field(Input):
    BINDINGS = bindings([ENTER])  # The screen's own would overtake keys that are still on their way here.


class Prompt(Step):
    AUTO_FOCUS = "Input"

    def __init__(self, title: str, explanation: Content, value: str = "", suggestions: Sequence[str] = ()) -> None:
        super().__init__([BACK])
        self._title, self._explanation = title, explanation
        self._field = _Field(value, compact=True, max_length=4096, suggester=SuggestFromList(suggestions))
        self._field.cursor_blink = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False) as form:
            form.border_title, form.border_subtitle = Content(self._title), key_hints([ENTER, BACK])
            yield self._field
            yield Static(self._explanation)

    @on(Input.Submitted)
    def action_submit(self) -> None:
        if text := self._field.value.strip():
            self.action_answer(text)
