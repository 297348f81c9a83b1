"""The lock around changes to the memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError

PATIENCE_SECONDS = 60


@contextmanager
def exclusive(context: Context) -> Iterator[None]:
    """Around every change, so that no entry lands in a folder that is being moved."""
    from filelock import FileLock, Timeout

    lock = FileLock(context.private_folder("memory") / "lock", mode=0o600)
    try:
        held = lock.acquire(timeout=PATIENCE_SECONDS, poll_interval=0.005)
    except Timeout:
        raise OrreryError("Another Orrery is changing the memory.", "Try again when it has finished.") from None
    with held:
        yield
