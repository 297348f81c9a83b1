"""Puts a terminal back as it was, however the program that had it ended."""

import os
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

STDIN, STDOUT = 0, 1
_PLAIN_SCREEN = (
    b"\x1b[?2026l"  # Draw at once.
    b"\x1b7\x1b[r\x1b[?1049l"  # The main screen. Going there restores a saved cursor, even if it is shown already.
    b"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2031l"  # No mouse, focus or theme reports.
    b"\x1b[?2004l\x1b[<99u\x1b[>4m\x1b[?1l"  # Ordinary keys and pastes.
    b"\x1b[0m\x1b[?25h"  # No colour, and a cursor.
)


def is_present() -> bool:
    return os.isatty(STDIN) and os.isatty(STDOUT)


@contextmanager
def restored() -> Iterator[None]:
    modes = termios.tcgetattr(STDIN)
    try:
        yield
    finally:
        with suppress(OSError, termios.error):  # The terminal may have been closed.
            termios.tcsetattr(STDIN, termios.TCSANOW, modes)
            os.write(STDOUT, _PLAIN_SCREEN)
