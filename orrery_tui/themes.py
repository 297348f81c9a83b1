"""Colours. Each body keeps one, in every theme."""

from textual.theme import Theme

from orrery_engine.core.bodies import Body
from orrery_engine.evidence.wording import Tone

BODY_COLOURS = {
    True: {"astra": "#b9a0ff", "terra": "#58c4dc", "sol": "#ffb866", "luna": "#c3cbdc"},
    False: {"astra": "#6b3fd4", "terra": "#06718a", "sol": "#a65400", "luna": "#566178"},
}

DARK = Theme(
    name="orrery-dark",
    primary="#7c9cf5",
    secondary="#566178",
    accent="#7c9cf5",
    success="#5fd08a",
    warning="#e8c95a",
    error="#ff6b7a",
    foreground="#d9deea",
    background="#0f1320",
    surface="#0f1320",
    panel="#1b2134",
    variables={
        "text-success": "#5fd08a",
        "text-warning": "#e8c95a",
        "text-error": "#ff7d8a",
        "text-primary": "#8fabff",
        "footer-background": "#1b2134",
    },
)
LIGHT = Theme(
    name="orrery-light",
    dark=False,
    primary="#2f55c9",
    secondary="#8a93a8",
    accent="#2f55c9",
    success="#14773b",
    warning="#866400",
    error="#c2253a",
    foreground="#1e2433",
    background="#fafaf7",
    surface="#fafaf7",
    panel="#e9ebf0",
    variables={
        "text-success": "#14773b",
        "text-warning": "#866400",
        "text-error": "#c2253a",
        "text-primary": "#2f55c9",
        "footer-background": "#e9ebf0",
    },
)

PURPOSES = {Body.ASTRA: "hard work", Body.TERRA: "routine work", Body.SOL: "review", Body.LUNA: "own worktree"}

QUIET = "$foreground 62%"
FAINT = "$foreground 32%"
ERROR = "$text-error"
TONES = {
    Tone.GOOD: "$text-success",
    Tone.BAD: f"bold {ERROR}",
    Tone.WARNING: "$text-warning",
    Tone.LIVE: "$text-primary",
    Tone.QUIET: QUIET,
}


def colour_of(body: Body | None) -> str:
    return f"${body}" if body else "$foreground"
