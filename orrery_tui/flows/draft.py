"""What the wizard has been told so far. It outlives the wizard, so that closing it loses nothing."""

from msgspec import Struct, structs

from orrery_engine.core.pins import Scope
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.setup.profile import LANES, LunaLane, Preferences, Profile, RoleChoice, Roles


class Pins(Struct):
    models: dict[str, str]
    efforts: dict[str, str]
    luna: bool = False

    @classmethod
    def starting_from(cls, adapter: Adapter, saved: Profile | None) -> "Pins":
        known = saved.roles.by_lane() if saved else adapter.suggestions
        models, efforts = ({lane: getattr(known[lane], field) or "" for lane in LANES} for field in ("model", "effort"))
        return cls(models, efforts, saved is not None and saved.app_task_lane.enabled)

    def as_preferences(self, client: str, scope: Scope, saved: Profile | None) -> Preferences:
        """What the form does not ask stays as it was saved."""
        roles = saved.roles.by_lane() if saved else dict.fromkeys(LANES, RoleChoice(""))
        chosen = (
            structs.replace(roles[lane], model=self.models[lane], effort=self.efforts[lane] or None) for lane in LANES
        )
        wanted = Preferences(client=client, scope=scope, roles=Roles(*chosen), app_task_lane=LunaLane(self.luna))
        if saved is None:
            return wanted
        luna = structs.replace(saved.app_task_lane, enabled=self.luna)
        return structs.replace(
            wanted, orchestrator=saved.orchestrator, minimum_readonly=saved.minimum_readonly, app_task_lane=luna
        )


class Draft(Struct):
    client: str | None = None
    scope: Scope = Scope.PROJECT
    pins: dict[tuple[str, Scope], Pins] = {}
