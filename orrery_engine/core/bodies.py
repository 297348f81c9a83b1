"""The four bodies and the roles that stand for them."""

from enum import StrEnum


class Body(StrEnum):
    ASTRA = "astra"
    TERRA = "terra"
    SOL = "sol"
    LUNA = "luna"


ROLE_OF = {
    Body.ASTRA: "orrery-high",
    Body.TERRA: "orrery-routine",
    Body.SOL: "orrery-advisor",
    Body.LUNA: "orrery-luna",
}
_BODY_OF = {role: body for body, role in ROLE_OF.items()}


def body_of(role: str | None) -> Body | None:
    """The body behind a role id, however a host spells it. None for the user's own agents."""
    return _BODY_OF.get(role.rpartition(":")[2].replace("_", "-")) if role else None
