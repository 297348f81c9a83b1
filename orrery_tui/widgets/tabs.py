"""The names of the views."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from orrery_tui.actions import VIEWS
from orrery_tui.themes import QUIET


class Tabs(Widget):
    ALLOW_SELECT = False

    view = reactive("lanes")

    def render(self) -> Content:
        tabs = []
        for action in VIEWS:
            is_shown = action.title.lower() == self.view
            style = "bold underline $text-primary" if is_shown else f"@click=screen.{action.name}"
            tabs.append(Content.assemble((f"{action.keys} ", QUIET), (action.title, style)))
        return Content("   ").join(tabs)
