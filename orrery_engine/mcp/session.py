"""What one server process remembers between calls. Pins are not among it: they are looked up every time."""

import time
from copy import copy
from pathlib import Path

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import Scope
from orrery_engine.hosts.adapters import ADAPTERS, adapter_calling_itself, adapter_for
from orrery_engine.setup import store
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.store import Wanted


class Session:
    def __init__(self, context: Context, caller: str = "") -> None:
        self.context = context
        self.consent = Consent(context, Asker.MODEL)
        self.caller = adapter_calling_itself(caller)
        self.last_saved: dict[Path, Wanted] = {}
        self._deadline = 0.0

    def until(self, deadline: float) -> "Session":
        """For one call, which must not wait beyond this."""
        call = copy(self)
        call._deadline = deadline
        return call

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @classmethod
    def of_process(cls, caller: str) -> "Session":
        context = Context.of_process()
        if root := context.env.get("PLUGIN_ROOT"):
            for adapter in ADAPTERS.values():
                context = structs.replace(context, env=adapter.variables_from_plugin(Path(root)) | dict(context.env))
        return cls(context, caller)

    def workspace(self, named: str | None) -> Path:
        if named is None:
            root = self.context.env.get("PLUGIN_ROOT")
            if root and self.context.cwd.is_relative_to(Path(root).resolve()):
                raise OrreryError("This host does not tell a plugin which project is open.", "Pass workspace.")
            return self.context.workspace()
        if not named.isprintable() or not Path(named).is_absolute() or not Path(named).is_dir():
            raise OrreryError(f"workspace {named!r} is not the absolute path of a folder.", "Pass the project's.")
        return self.context.workspace(Path(named))

    def wanted(self, workspace: str | None, client: str | None, scope: Scope | None) -> Wanted:
        """With no host named: the one that this chat saved pins for last, else the caller if it has any."""
        wanted = Wanted(self.workspace(workspace), None if client is None else adapter_for(client).name, scope)
        saved = self.last_saved.get(wanted.workspace)
        likely = [saved.client if saved else None, self.caller.name if self.caller else None] * (client is None)
        guesses = (structs.replace(wanted, client=guess) for guess in likely if guess)
        return next((guess for guess in guesses if store.profile_keys(self.context, guess)), wanted)
