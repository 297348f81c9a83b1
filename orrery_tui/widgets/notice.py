"""What stands in for the lanes while there are none: loading, empty or failed."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from orrery_engine.core.context import Context
from orrery_engine.core.text import plural, printable
from orrery_engine.evidence.pulse import Pulse
from orrery_engine.evidence.wording import Tone
from orrery_engine.hosts import HOSTS
from orrery_tui.actions import DASHBOARD
from orrery_tui.themes import FAINT, TONES
from orrery_tui.typeset import BLANK, fit, quiet, wrap

_BAR = 40
_WIDEST = 64


class Notice(Widget):
    ALLOW_SELECT = False

    _lines: Sequence[Content] = ()

    def show_loading(self, pulse: Pulse) -> None:
        filled = _BAR * pulse.logs_read // max(1, pulse.logs_to_read)
        bar = Content.assemble(("━" * filled, "$primary"), ("─" * (_BAR - filled), FAINT))
        count = (
            f"{pulse.logs_read:,} of {plural(pulse.logs_to_read, 'log')}" if pulse.logs_to_read else "Looking for logs"
        )
        note = quiet("Only the first start reads them all.")
        self._show(Content.styled("Reading your hosts' logs", "bold"), BLANK, bar, Content(count), BLANK, note)

    def show_empty(self, context: Context, pulse: Pulse, place: str | None, elsewhere: int) -> None:
        hosts = [
            Content.assemble(
                ("● ", TONES[Tone.GOOD]) if host.name in pulse.hosts_found else quiet("○ "),
                fit(host.title, 13),
                quiet(printable(context.abbreviate(host.origin(context)))),
                quiet("" if host.name in pulse.hosts_found else "  not there yet"),
            )
            for host in HOSTS.values()
        ]
        self._show(
            Content.styled(f"No subagent has run {f'in {place} ' if place else ''}yet", "bold"),
            quiet("When one of these starts one, it appears here at once."),
            BLANK,
            *hosts,
            BLANK,
            *[_offer("toggle_scope", f"Show the {plural(elsewhere, 'lane')} in other workspaces")] * (elsewhere > 0),
            _offer("app.toggle_demo", "Watch a demo: a recorded story, with nothing to set up"),
            _offer("setup('install')", "Install pinned roles for one of your hosts"),
        )

    def show_demo(self) -> None:
        story = (
            "A clean run, a substitution, then fix-first and ship, replayed from real hosts' logs. 2 shows the gates."
        )
        self._show(Content.styled("The demo is starting", "bold"), quiet(story))

    def show_failure(self, failure: str) -> None:
        title = Content.styled("✗ Orrery cannot follow the logs", TONES[Tone.BAD])
        self._show(title, BLANK, Content(printable(failure)), BLANK, _offer("reread", "Try again"))

    def _show(self, *lines: Content) -> None:
        self._lines = lines
        self.refresh()

    def render(self) -> Content:
        width, height = self.size
        lines = [part for line in self._lines for part in wrap(line, min(width, _WIDEST))]
        margin = (width - max((line.cell_length for line in lines), default=0)) // 2
        above = [BLANK] * max(0, (height - len(lines)) // 2)
        return Content("\n").join([*above, *(line.pad_left(margin) for line in lines)])


def _offer(name: str, text: str) -> Content:
    key = next(action.shown_keys for action in DASHBOARD if action.name == name)
    target = name if "." in name else f"screen.{name}"
    return Content.assemble((key, "bold $text-primary"), " ", (text, f"@click={target}"))
