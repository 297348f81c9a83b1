"""Tokens and time for each body, with their history."""

from textual.content import Content

from orrery_engine.core.bodies import Body
from orrery_engine.core.text import short_count, short_duration
from orrery_engine.evidence.index.queries import HISTORY_STEPS, Summary, Usage
from orrery_tui.themes import colour_of
from orrery_tui.typeset import BLANK, fit, quiet, sparkline

_FIGURES = 27


def usage_lines(summary: Summary, width: int) -> list[Content]:
    steps = next(steps for steps in (HISTORY_STEPS, HISTORY_STEPS // 2, 6, 1) if steps <= max(1, width - _FIGURES))
    merged, repeat = HISTORY_STEPS // steps, max(1, (width - _FIGURES) // steps)
    rows = {body: summary.usage.get(body, Usage()) for body in (*Body, None)}
    histories = {
        body: [sum(usage.history[start : start + merged]) for start in range(0, HISTORY_STEPS, merged)]
        for body, usage in rows.items()
    }
    peak = max(map(max, histories.values()))
    lines = [quiet(f"{'':5}{'lanes':>6}{'tokens':>7}{'time':>7}  history")]
    for body, usage in rows.items():
        name = fit(Content.styled(body.title() if body else "Other", colour_of(body)), 5)
        figures = f"{short_count(usage.lanes):>6}{short_count(usage.tokens):>7}{short_duration(usage.seconds):>7}  "
        plot = sparkline([value for value in histories[body] for _ in range(repeat)], peak, colour_of(body))
        lines += [BLANK, name + (Content(figures) if usage.lanes else quiet(figures)) + plot]
    span = summary.span
    start = f"{span.days}d ago" if span.days else f"{span.seconds // 3600}h ago"
    return [*lines, quiet(f"{'':{_FIGURES}}{start}{'now':>{max(4, steps * repeat - len(start))}}")]
