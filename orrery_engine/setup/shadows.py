"""Finds role files that a host would load in place of Orrery's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.roles import list_role_files
from orrery_engine.hosts.adapter import Obstacle
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.profile import ROLE_NAMES, Profile


def shadows(context: Context, profile: Profile, workspace: Path, pins: list[Pin]) -> Iterator[Obstacle]:
    adapter = ADAPTERS[profile.client]
    own = [adapter.role_place(context, profile.scope, workspace, name).path for name in ROLE_NAMES.values()]
    ids = {pin.role for pin in pins}
    for folder in adapter.role_folders(context, workspace):
        nested = adapter.logs is not None and adapter.logs.roles_nest
        for path in map(Path, list_role_files(folder, Path(f"a{adapter.extension}").suffix, nested=nested).files):
            with suppress(OSError):
                if path not in own and (role := adapter.read_role(path)) and role.name in ids:
                    message = (
                        f"{context.abbreviate(path)} also defines {role.name}, and {adapter.title} may load it instead."
                    )
                    yield Obstacle(str(path), message, "Remove or rename that role.")
        if folder == own[0].parent:
            return
