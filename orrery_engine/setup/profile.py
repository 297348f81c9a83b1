"""A profile: the pins that a person chose for one host, in one workspace or for all."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from orrery_engine.core.bodies import ROLE_OF, Body
from orrery_engine.core.pins import ReadOnly, Scope

LANES = {"routine": Body.TERRA, "high": Body.ASTRA, "advisor": Body.SOL}
ROLE_NAMES = {lane: ROLE_OF[body] for lane, body in LANES.items()}


class Asker(StrEnum):
    PERSON = "person"  # A command, or the dashboard.
    MODEL = "model"  # Through MCP.


class Strict(Struct, frozen=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    pass


class RoleChoice(Strict, frozen=True):
    model: str
    effort: str | None = None
    readonly: bool | None = None
    launch: bool | None = None
    client: str | None = None
    account: str | None = None


class Roles(Strict, frozen=True):
    routine: RoleChoice
    high: RoleChoice
    advisor: RoleChoice

    def by_lane(self) -> dict[str, RoleChoice]:
        return {"routine": self.routine, "high": self.high, "advisor": self.advisor}


class Recommendation(Strict, frozen=True):
    model: str
    effort: str | None = None


class Orchestrator(Strict, frozen=True):
    model: Literal["inherit"]
    recommendation: Recommendation | str | None = None


class LunaLane(Strict, frozen=True):
    enabled: bool
    model: str | None = None
    effort: str | None = None


class Preferences(Strict, frozen=True, kw_only=True):
    """As asked for. What is left out gets its default when they become a profile."""

    client: str
    scope: Scope
    workspace: str | None = None
    orchestrator: Orchestrator = Orchestrator("inherit")
    roles: Roles
    minimum_readonly: ReadOnly | None = None
    app_task_lane: LunaLane | None = None


class Profile(Struct, frozen=True, kw_only=True, rename="camel"):
    client: str
    scope: Scope
    workspace: str | None  # None at user scope.
    orchestrator: Orchestrator
    roles: Roles
    minimum_readonly: ReadOnly
    app_task_lane: LunaLane

    @property
    def key(self) -> tuple[str, str]:
        return self.client, self.workspace or ""

    def __str__(self) -> str:
        """Everything that a run obeys."""
        roles = (
            " ".join(
                filter(
                    None,
                    (lane, role.model, role.effort, role.client, role.account, "launched" if role.launch else None),
                )
            )
            for lane, role in self.roles.by_lane().items()
        )
        luna = self.app_task_lane
        extras = (
            f"Sol at least {self.minimum_readonly}",
            f"Luna {luna.model} {luna.effort}" if luna.enabled else "Luna off",
        )
        return f"{', '.join((*roles, *extras))} ({self.client}, {self.scope} scope)"

    def native_roles(self) -> dict[str, RoleChoice]:
        """The roles that get a file: one on another host has a model that this host cannot run."""
        return {lane: role for lane, role in self.roles.by_lane().items() if role.client is None}
