"""What the user has chosen to see."""

from datetime import datetime, timedelta

from msgspec import Struct, structs

from orrery_engine.core.bodies import Body
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.evidence.proof import Status
from orrery_engine.hosts import HOSTS

_WINDOWS = {"last hour": timedelta(hours=1), "last day": timedelta(days=1), "last week": timedelta(days=7)}
_CYCLES: dict[str, tuple[str, ...]] = {
    "status": (Status.MISMATCH, Status.UNOBSERVABLE, Status.INCOMPLETE, Status.PROVEN, Status.UNPINNED),
    "body": tuple(Body),
    "host": tuple(HOSTS),
    "window": tuple(_WINDOWS),
}


class Choices(Struct, frozen=True):
    everywhere: bool = False
    status: Status | None = None
    body: Body | None = None
    host: str | None = None
    window: str | None = None
    search: str = ""

    def cycled(self, name: str) -> "Choices":
        values = (None, *_CYCLES[name], None)
        return structs.replace(self, **{name: values[values.index(getattr(self, name)) + 1]})

    def labels(self) -> list[str]:
        searched = self.search.strip() and f"“{self.search.strip()}”"
        return list(filter(None, (self.status, self.body and self.body.title(), self.host, self.window, searched)))

    def as_filter(self, workspace: str, now: datetime) -> LaneFilter:
        return LaneFilter(
            workspace=None if self.everywhere else workspace,
            statuses=(self.status,) if self.status else (),
            roles=(self.body.value,) if self.body else (),
            hosts=(self.host,) if self.host else (),
            since=now - _WINDOWS[self.window] if self.window else None,
            search=self.search,
        )
