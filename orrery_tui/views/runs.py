"""The runs, each with its gates."""

from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Tone
from orrery_engine.runs import wording
from orrery_tui.actions import RUN, bindings
from orrery_tui.flows import runs as flows
from orrery_tui.run_glance import RunRow, Runs
from orrery_tui.screens import run_pages
from orrery_tui.screens.run import RunScreen
from orrery_tui.themes import ERROR, QUIET, colour_of
from orrery_tui.typeset import BLANK, fit, marked, quiet
from orrery_tui.views.rows import RowsView
from orrery_tui.widgets.lines import Pane
from orrery_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from orrery_tui.screens.dashboard import Dashboard

_ROOMY = 120
_SHORTEST_REMARK = 10
_INVITATION = (
    "**No run yet**\n\nA run takes one specification through every gate: proof, scope, checks and Sol's review.\n\n"
    "Press **i** to install the roles and connect a host, then ask its chat to use Orrery. "
    "Or press **n** to start from a specification file."
)


class RunsView(RowsView[RunRow]):
    BINDINGS = bindings(RUN)
    INVITATION = _INVITATION
    RESTS_ON_THE_LEDGER = True

    def __init__(self, dashboard: "Dashboard") -> None:
        self._summary, self._sol = Pane(classes="main"), Pane(classes="aside")
        self._sol.border_title = "Sol"
        super().__init__(dashboard, "Runs", lambda row: row.run.id, self._summary, self._sol)

    async def load(self) -> None:
        runs = self.dashboard.live.runs or Runs()
        self.show_rows(runs.rows)
        if isinstance(screen := self.app.screen, RunScreen):
            screen.follow(runs)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if (row := self.list.selected) is None:
            return action == "start"
        return action != "on_run" or parameters[0] in row.choices

    def show_selected(self, row: RunRow) -> None:
        place = f" · {self.context.abbreviate(row.run.workspace)}" * self.dashboard.choices.everywhere
        self._summary.border_title = Content.assemble(row.run.id, quiet(printable(f" · round {row.run.round}{place}")))
        self._summary.show(partial(run_pages.summary_lines, row), row.run.id)
        self._sol.show(partial(run_pages.review_lines, row.run), row.run.id)

    @on(RowList.Opened)
    def action_open_run(self) -> None:
        if row := self.list.selected:
            self.app.push_screen(RunScreen(self.context, row))

    def action_copy_id(self) -> None:
        if row := self.list.selected:
            self.copy_text(row.run.id)

    def action_start(self) -> None:
        self.start_flow(flows.start)

    def action_on_run(self, name: str) -> None:
        if row := self.list.selected:
            self.start_flow(partial(flows.ON_A_RUN[name], run_id=row.run.id))

    def row(self, row: RunRow, width: int) -> Content:
        run, roomy = row.run, width >= _ROOMY
        mark = wording.mark_of(run, waits=row.waits)
        cells = [
            *self.first_cells(run.opened, run.workspace, width),
            fit(Content.styled(run.body.title(), colour_of(run.body)), 5),
            fit(printable(run.spec.title), width * (25 if roomy else 36) // 100),
            fit(marked(mark), 11),
            run_pages.gate_strip(run, named=roomy),
        ]
        remark = row.activity or row.failure or run.setback or ""
        style = ERROR if mark.tone is Tone.BAD or row.failure else QUIET
        line = Content("  " if roomy else " ").join([*cells, BLANK])
        return line + Content.styled(printable(remark), style) if width - line.cell_length >= _SHORTEST_REMARK else line
