"""Lends the terminal to a host."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App


@contextmanager
def terminal_lent(app: App[Any]) -> Iterator[None]:
    """Ctrl-C is then meant for the host. Raises SuspendNotSupported where there is no terminal."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.suspend():
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
