"""Which hosts honour a contract, and why each other one does not."""

from msgspec import Struct

from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.evidence.wording import Mark, Tone
from orrery_engine.hosts.adapter import Adapter, Capabilities
from orrery_engine.hosts.adapters import ADAPTERS, UNSUPPORTED

GUARANTEES = ("effort", "native Sol", "launched Sol", "evidence", "facts")
FITNESS_MARKS = {True: Mark("✓", "honours it", Tone.GOOD), False: Mark("✗", "refused", Tone.BAD)}


class Contract(Struct, frozen=True):
    require_effort: bool = False
    minimum_readonly: ReadOnly = ReadOnly.PROMPT_ONLY
    scope: Scope = Scope.PROJECT


class Fitness(Struct, frozen=True, rename="camel"):
    client: str
    title: str
    eligible: bool
    reasons: list[str]  # Why it is refused.
    conditions: list[str] = []  # What it takes to honour the contract.
    role_folder: str | None = None
    capabilities: Capabilities | None = None


def assess(contract: Contract) -> list[Fitness]:
    hosts = [_fitness(adapter, contract) for adapter in ADAPTERS.values()]
    return hosts + [Fitness(name, name.capitalize(), False, [reason]) for name, reason in UNSUPPORTED.items()]


def guarantees(can: Capabilities) -> tuple[str, ...]:
    """The capability table's columns, in words."""
    effort, facts = "binds" if can.efforts else "no", "run" if can.ran else "read"
    return effort, can.native_read_only, can.launched_read_only or "no", can.evidence or "none", facts


def _fitness(adapter: Adapter, contract: Contract) -> Fitness:
    can, minimum = adapter.capabilities, contract.minimum_readonly
    reasons, conditions = [], []
    if contract.require_effort and not can.efforts:
        reasons.append("A role file cannot bind an effort.")
    if can.best_read_only.strength < minimum.strength:
        reasons.append(f"Sol is at best {can.best_read_only}, which is weaker than {minimum}.")
    elif can.native_read_only.strength < minimum.strength:
        conditions.append(f"Only with a launched Sol: a native one is {can.native_read_only}.")
    if contract.scope is Scope.PROJECT and can.project_needs:
        conditions.append(can.project_needs)
    folder = can.project_roles if contract.scope is Scope.PROJECT else can.user_roles
    return Fitness(adapter.name, adapter.title, not reasons, reasons, conditions, folder, can)
