"""The top line: where this is, and whether anything is wrong."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from orrery_engine.core.text import plural
from orrery_engine.evidence.board import Overview
from orrery_engine.evidence.proof import Status
from orrery_engine.evidence.pulse import Pulse
from orrery_engine.evidence.wording import STATUS_MARKS, WORKING, Mark, Tone
from orrery_tui.glance import Glance
from orrery_tui.themes import FAINT, TONES
from orrery_tui.typeset import quiet, spread


class Header(Widget):
    place = reactive("")
    overview = reactive(Overview())
    pulse = reactive(Pulse())
    setup = reactive(Glance())
    questions = reactive(0)
    open_runs = reactive(0)

    def __init__(self, *, demo: bool) -> None:
        super().__init__()
        self._demo = demo

    def render(self) -> Content:
        left = Content.assemble(("◉ ", "$sol"), ("Orrery  ", "bold"))
        if self._demo:
            left += Content.assemble((" DEMO ", "bold reverse $text-warning"), " ", quiet("recorded story · D leaves"))
        else:
            left += quiet(" · ".join((self.place, *self.setup.notes)))
        width = self.size.width
        states = self._states()
        while len(states) > 1 and sum(state.cell_length + 3 for state in states) > width - min(left.cell_length, 30):
            states.pop()
        return spread(left, Content.styled(" · ", FAINT).join(states), width)

    def _states(self) -> list[Content]:
        """The most urgent first; a narrow terminal drops the last."""
        summary, pulse = self.overview.summary, self.pulse
        if pulse.failure:
            return [Content.styled("✗ not live", TONES[Tone.BAD])]
        reading = not pulse.ready and pulse.logs_read < pulse.logs_to_read
        progress = f"reading logs {pulse.logs_read * 100 // max(1, pulse.logs_to_read)}%"
        working = sum(lane.status is Status.INCOMPLETE for lane in summary.working)
        states = [
            Content.styled(f"! {self.setup.alert}", TONES[Tone.BAD]) if self.setup.alert else None,
            _counted(Mark("!", "waits for you (W)", Tone.WARNING), self.questions, "wait for you (W)"),
            Content.styled(progress, TONES[Tone.LIVE]) if reading else None,
            _counted(STATUS_MARKS[Status.MISMATCH], summary.counts.get(Status.MISMATCH, 0), "mismatches"),
            _counted(STATUS_MARKS[Status.UNOBSERVABLE], summary.counts.get(Status.UNOBSERVABLE, 0)),
            _counted(Mark("!", "unreadable (p)", Tone.WARNING), len(self.overview.problems)),
            _counted(WORKING, working),
            _counted(WORKING._replace(word="run open"), self.open_runs, "runs open"),
            Content.styled("polling", TONES[Tone.WARNING]) if pulse.polling else None,
            _counted(STATUS_MARKS[Status.PROVEN], summary.counts.get(Status.PROVEN, 0)),
            _counted(STATUS_MARKS[Status.INCOMPLETE], max(0, summary.counts.get(Status.INCOMPLETE, 0) - working)),
            _counted(STATUS_MARKS[Status.UNPINNED], summary.counts.get(Status.UNPINNED, 0)),
        ]
        return list(filter(None, states))


def _counted(mark: Mark, count: int, many: str | None = None) -> Content | None:
    text = f"{mark.sign} {plural(count, mark.word, many or mark.word)}"
    return Content.styled(text, TONES[mark.tone]) if count else None
