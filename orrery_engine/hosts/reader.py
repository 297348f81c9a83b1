"""The shape of a log reader: a fold over rows, whose state can be stored and resumed."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from msgspec import Meta, Struct
from msgspec.json import Decoder

from orrery_engine.core.observation import Delegation, Observation

Row = TypeVar("Row")
Timestamp = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


class Facts(Struct, frozen=True):
    observations: list[Observation] = []
    delegations: list[Delegation] = []


class LogReader(Struct, Generic[Row]):
    decoder: ClassVar[Decoder[Any]]

    def take(self, rows: list[Row]) -> None:
        """Fold in the next rows, of which there is at least one."""
        raise NotImplementedError

    def matters(self, row: dict[str, Any]) -> bool:
        """Whether a row that does not fit the row type is of a kind that carries evidence."""
        raise NotImplementedError

    def damaged(self, what: str) -> None:
        raise NotImplementedError

    def is_only_a_chat(self) -> bool:
        """True once it is clear that the rest of this log says nothing of native workers."""
        return False

    def facts(self, path: str, torn: bool) -> Facts:
        """What the rows so far show. `torn` means that a half-written row follows them."""
        raise NotImplementedError
