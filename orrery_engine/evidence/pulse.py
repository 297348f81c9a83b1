"""What the follower tells whoever shows the index."""

from msgspec import Struct

from orrery_engine.core.bodies import Body
from orrery_engine.core.pins import Pin


class Pulse(Struct, frozen=True, kw_only=True):
    """The follower's whole state. One is sent whenever that, or the index, has changed."""

    index: str | None = None
    generation: int = 0  # Rises when the file at that path is a new one.
    logs_read: int = 0
    logs_to_read: int = 0
    ready: bool = False  # The first pass is over.
    polling: bool = False  # The system refused to watch the folders, so changes arrive late.
    hosts_found: tuple[str, ...] = ()
    pins: dict[Body, dict[str, Pin]] = {}  # Today's, by host.
    failure: str | None = None
