"""The names of the views."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from orrery_tui.actions import VIEWS
from orrery_tui.themes import FAINT, QUIET


class Tabs(Widget):
    ALLOW_SELECT = False

    view = reactive("lanes")

    def render(self) -> Content:
        tabs = []
        for action in VIEWS:
            style = "bold $text-primary" if action.title.lower() == self.view else QUIET
            name = Content.assemble((f"{action.keys} ", FAINT), (action.title, style))
            tabs.append(name.stylize_before(f"@click=screen.{action.name}"))
        return Content("   ").join(tabs)
