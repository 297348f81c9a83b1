"""The shell: themes, the palette, and the choice between the user's own logs and the demo."""

import os
import signal
from asyncio import get_running_loop
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.actions import parse
from textual.app import App, SystemCommand
from textual.screen import Screen

from orrery_engine.core.context import Context
from orrery_engine.core.errors import explain
from orrery_engine.core.text import printable
from orrery_tui.actions import DASHBOARD, OF_VIEW
from orrery_tui.screens.dashboard import Dashboard
from orrery_tui.themes import BODY_COLOURS, DARK, LIGHT


class OrreryApp(App[None]):
    TITLE = "Orrery"
    CSS_PATH = [str(Path(__file__).parent / "styles" / name) for name in ("dashboard.tcss", "sheet.tcss")]

    def __init__(self, context: Context, workspace: Path, *, everywhere: bool = False, demo: bool = False) -> None:
        super().__init__()
        self._own_logs = partial(Dashboard, context, workspace, everywhere=everywhere)
        self._start_with_demo = demo
        self._clock = context.now
        self._theme_file = context.state / "theme"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = ""
        with suppress(OSError):
            remembered = self._theme_file.read_text(errors="replace").strip()
        choices = (context.env.get("TEXTUAL_THEME"), remembered, DARK.name)
        self._first_theme = next(choice for choice in choices if choice and choice in self.available_themes)
        if self._first_theme == DARK.name and self.current_theme.dark:
            # Assigning the theme would parse all the styles a second time before the first frame.
            self.set_reactive(App.theme, DARK.name)
            self.stylesheet.set_variables(self.get_css_variables())
        else:
            self.theme = self._first_theme

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return BODY_COLOURS[self.current_theme.dark]

    def on_mount(self) -> None:
        self.push_screen(self._dashboard(demo=self._start_with_demo))
        if not self.is_headless:  # So that the terminal is restored and the demo's home removed.
            for stop in (signal.SIGTERM, signal.SIGHUP):
                get_running_loop().add_signal_handler(stop, self.exit)

    def on_unmount(self) -> None:
        if self.theme != self._first_theme:
            with suppress(OSError):
                self._theme_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._theme_file.write_text(self.theme)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, Dashboard):
            for action in (*OF_VIEW[screen.view], *DASHBOARD):
                owner = screen if action in DASHBOARD else screen.views.get(screen.view)
                if owner and action.name != "app.command_palette" and owner.check_action(*parse(action.name)[1:]):
                    run = partial(self.run_action, action.name, owner)
                    yield SystemCommand(action.title, f"{action.explanation} · {action.shown_keys}", run)
        yield SystemCommand("Choose a theme", "Any of Textual's", self.action_change_theme)

    def action_toggle_dark(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def action_toggle_demo(self) -> None:
        if isinstance(self.screen, Dashboard):
            self.clear_notifications()
            self.switch_screen(self._dashboard(demo=self.screen.demo is None))

    def _dashboard(self, *, demo: bool) -> Dashboard:
        if not demo:
            return self._own_logs()
        from orrery_engine.demo import Demo

        story = Demo(self._clock)
        return Dashboard(story.context, story.workspace, demo=story)

    def _fatal_error(self) -> None:
        # Textual has no public hook for this, and its own prints a traceback with every local value.
        if self._exception is None or os.environ.get("ORRERY_DEBUG"):
            super()._fatal_error()
        else:
            self.panic(Text(f"Error: {printable(explain(getattr(self._exception, 'error', self._exception)))}"))
