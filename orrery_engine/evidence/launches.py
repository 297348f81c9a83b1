"""The sessions that Orrery itself launched, with the pin that each was given."""

from msgspec import Struct, structs

from orrery_engine.core.context import Context
from orrery_engine.core.ledger import open_ledger, read_ledger, restored, stored
from orrery_engine.core.observation import Ending, Observation
from orrery_engine.core.pins import Pin


class Launched(Struct, frozen=True, kw_only=True):
    host: str
    id: str
    owner: str  # The run that it works for.
    role: str
    title: str
    model: str | None
    effort: str | None
    log: str | None = None
    served: tuple[str, ...] = ()  # Other names that the server answered with, which only the host's output showed.
    ended: bool = False  # Its process is gone, which a killed host cannot log.
    claims_success: bool = False

    @property
    def pin(self) -> Pin:
        return Pin(self.role, self.model, self.effort, "its launch")

    def completing(self, logged: Observation) -> Observation:
        """The output does not say which turn was rerouted, so the latest is blamed."""
        turns = logged.turns
        if turns and self.served:
            *earlier, latest = turns
            turns = (*earlier, *(structs.replace(latest, served=name) for name in self.served))
        ending = Ending.ABORTED if self.ended and logged.ending is Ending.OPEN else logged.ending
        return structs.replace(logged, ending=ending, role=self.role, title=self.title, parent=self.owner, turns=turns)


def note_launch(context: Context, launch: Launched) -> None:
    stamp = " ".join((str(launch.ended), *launch.served))
    row = (launch.id, launch.host, launch.owner, launch.log, stamp, stored(launch))
    with open_ledger(context) as ledger:
        ledger.execute("INSERT OR REPLACE INTO launches VALUES (?, ?, ?, ?, ?, ?)", row)


def launch_of(context: Context, host: str, session: str) -> Launched | None:
    rows = read_ledger(context, "SELECT launch FROM launches WHERE (id, host) = (?, ?)", session, host)
    return restored(rows[0][0], Launched) if rows else None


def launches_for(context: Context, owner: str) -> list[Launched]:
    """The one that was active last comes last."""
    rows = read_ledger(context, "SELECT launch FROM launches WHERE owner = ? ORDER BY rowid", owner)
    return [restored(text, Launched) for (text,) in rows]


def launched_logs(context: Context) -> dict[str, str]:
    """Each with a stamp that changes when its proof might."""
    return dict(read_ledger(context, "SELECT log, stamp FROM launches WHERE log IS NOT NULL"))
