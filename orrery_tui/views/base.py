"""What the views share: each loads in the background, one load at a time, and shows its own failure."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar

from textual.containers import Vertical

from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import printable
from orrery_tui.live import Refresher
from orrery_tui.widgets.cursor_list import CursorList

if TYPE_CHECKING:
    from orrery_tui.flows.base import Desk
    from orrery_tui.screens.dashboard import Dashboard


class View(Vertical):
    POLL_SECONDS: ClassVar[float | None] = None
    RESTS_ON_THE_LEDGER: ClassVar[bool] = False
    list: CursorList

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__()
        self.dashboard, self.context = dashboard, dashboard.context
        self.loader = Refresher(self._load_or_fail)

    def on_mount(self) -> None:
        self.run_worker(self.loader.serve)
        if self.POLL_SECONDS:
            self.set_interval(self.POLL_SECONDS, self._poll)

    async def load(self) -> None:
        raise NotImplementedError

    def show_failure(self, failure: str) -> None:
        raise NotImplementedError

    def may_have_changed(self) -> bool:
        return True

    def start_flow(self, flow: Callable[["Desk"], Awaitable[object]]) -> None:
        async def then_load(desk: "Desk") -> None:
            await flow(desk)
            self.loader.ask()

        self.dashboard.start_flow(then_load)

    def copy_text(self, text: str) -> None:
        self.app.copy_to_clipboard(printable(text))
        self.notify(printable(text), title="Copied", markup=False)

    def _poll(self) -> None:
        if self.display and self.may_have_changed():
            self.loader.ask()

    async def _load_or_fail(self) -> None:
        try:
            await self.load()
        except (OrreryError, OSError) as error:
            self.show_failure(explain(error))
