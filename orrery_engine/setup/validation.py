"""Turns preferences into a profile, or says exactly why not."""

import re
import unicodedata
from pathlib import Path

import msgspec
from msgspec import structs

from orrery_engine.core.context import Context, require_folder
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.core.text import is_name
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.adapters import adapter_for
from orrery_engine.setup.profile import LunaLane, Preferences, Profile, RoleChoice, Roles

LONGEST_TEXT = 4096
LONGEST_MODEL = 200
DEEPEST_NESTING = 16
_SECRET_KEY = re.compile(r"secret|token|passw|passphrase|credential|authoriz|cookie|bearer|(?:api|access|private).?key")
_SECRET_VALUE = re.compile(r"(?:sk-[\w-]{20}|gh[pousr]_\w{20}|github_pat_|AIza[\w-]{20})")


def refuse_secrets_and_controls(value: object, where: str = "", depth: int = 0) -> None:
    """No message repeats a value, since it may be the secret."""
    if depth > DEEPEST_NESTING:
        raise OrreryError(
            f"The preferences are nested more than {DEEPEST_NESTING} deep.", "Send only the known fields."
        )
    if isinstance(value, dict):
        for key, inner in value.items():
            refuse_secrets_and_controls(key, where, depth + 1)
            if _SECRET_KEY.search(key.lower()):
                raise OrreryError(f"The key {where}{key} looks like a secret.", "Orrery stores none: leave it out.")
            refuse_secrets_and_controls(inner, f"{where}{key}.", depth + 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            refuse_secrets_and_controls(inner, where, depth + 1)
    elif isinstance(value, str):
        place = where.rstrip(".") or "A key"
        if len(value) > LONGEST_TEXT:
            raise OrreryError(f"{place} is longer than {LONGEST_TEXT:,} characters.", "Shorten it.")
        if any(unicodedata.category(letter) in ("Cc", "Cf", "Cs", "Zl", "Zp") for letter in value):
            raise OrreryError(f"{place} holds a control character.", "Type it again as plain text.")
        if _SECRET_VALUE.match(value):
            raise OrreryError(f"{place} looks like a secret.", "Orrery stores none: leave it out.")


def model_fault(adapter: Adapter, model: str) -> str | None:
    if not model:
        return "A model id is needed."
    if len(model) > LONGEST_MODEL or not adapter.is_model_name(model) or model != model.strip():
        return "That is not a model id: use letters, digits and . _ - : / @ only."
    if not adapter.is_exact(model):
        return f"{model} is an alias, which cannot be proven; give the exact id."
    return None


def likely_typo(adapter: Adapter, model: str, known: list[str]) -> str | None:
    """No refusal: the host's own list lacks models that are newer than the host, or behind a gateway."""
    from difflib import get_close_matches

    close = get_close_matches(model, known, 1, 0.85) if model not in known else []
    return f"{adapter.title} does not list {model}. Did you mean {close[0]}?" if close else None


def effort_fault(context: Context, adapter: Adapter, model: str, effort: str | None) -> str | None:
    known = adapter.capabilities.efforts
    if effort is not None and not known:
        return f"{adapter.title} cannot bind an effort to a role; leave it out."
    if effort is not None and effort not in known:
        return f"{adapter.title} does not know the effort {effort!r}; it takes {', '.join(known)}."
    return adapter.objection(context, model, effort)


def to_profile(context: Context, wanted: Preferences, workspace: Path) -> Profile:
    refuse_secrets_and_controls(msgspec.to_builtins(structs.replace(wanted, workspace=None)))
    adapter = adapter_for(wanted.client)
    if wanted.scope is Scope.PROJECT:
        require_project(context, adapter, workspace)
    roles = Roles(*(_role(context, adapter, lane, role) for lane, role in wanted.roles.by_lane().items()))
    return Profile(
        client=adapter.name,
        scope=wanted.scope,
        workspace=str(workspace) if wanted.scope is Scope.PROJECT else None,
        orchestrator=wanted.orchestrator,
        roles=roles,
        minimum_readonly=_minimum(adapter, roles.advisor, wanted.minimum_readonly),
        app_task_lane=_luna(context, adapter, wanted.app_task_lane),
    )


def require_project(context: Context, adapter: Adapter, workspace: Path) -> None:
    """Otherwise project scope would reach the user's own folder without the second consent."""
    require_folder(workspace)
    roles, own = workspace / adapter.capabilities.project_roles, adapter.home(context).resolve()
    if context.home.resolve().is_relative_to(workspace) or roles == own / "agents":
        raise OrreryError(
            f"{workspace} holds your own settings, and is not a project.", "Use a project, or user scope."
        )
    if workspace.is_relative_to(context.state.resolve()):
        raise OrreryError(f"{workspace} is inside Orrery's state folder.", "Use a project's folder.")


def _role(context: Context, own_host: Adapter, lane: str, role: RoleChoice) -> RoleChoice:
    adapter = adapter_for(role.client) if role.client is not None else own_host
    is_advisor, elsewhere = lane == "advisor", adapter is not own_host
    can_launch = adapter.capabilities.launched_read_only is not None
    launch = role.launch
    if launch is None:
        launch = elsewhere or role.account is not None or (is_advisor and can_launch)
    faults = [
        model_fault(adapter, role.model) or effort_fault(context, adapter, role.model, role.effort),
        role.readonly is not None
        and role.readonly != is_advisor
        and "Sol is always read-only, and an implementer never.",
        launch and not can_launch and f"Orrery cannot launch {adapter.title}.",
        not launch and (elsewhere or role.account is not None) and "Another host or account needs launch.",
        role.account is not None and not is_name(role.account) and "That is not an account's name.",
    ]
    if fault := next(filter(None, faults), None):
        raise OrreryError(f"{lane}: {fault}", "Nothing was changed.")
    return structs.replace(role, readonly=is_advisor, launch=launch, client=adapter.name if elsewhere else None)


def _minimum(own_host: Adapter, advisor: RoleChoice, wanted: ReadOnly | None) -> ReadOnly:
    adapter = adapter_for(advisor.client) if advisor.client else own_host
    given = adapter.capabilities.best_read_only if advisor.launch else adapter.capabilities.native_read_only
    if wanted and wanted.strength > given.strength:
        kind = "launched" if advisor.launch else "native"
        raise OrreryError(
            f"A {kind} Sol on {adapter.title} is {given}, which is weaker than {wanted}.",
            "Lower the minimum, or launch Sol on a host that `orrery plan` lists for it.",
        )
    return wanted or given


def _luna(context: Context, adapter: Adapter, wanted: LunaLane | None) -> LunaLane:
    if wanted is None or not wanted.enabled:
        return LunaLane(enabled=False)
    if (suggested := adapter.suggestions.get("luna")) is None:
        raise OrreryError(f"{adapter.title} has no Luna lane.", "Leave it off.")
    model, effort = wanted.model or suggested.model or "", wanted.effort or suggested.effort
    if fault := model_fault(adapter, model) or effort_fault(context, adapter, model, effort):
        raise OrreryError(f"luna: {fault}", "Nothing was changed.")
    return LunaLane(True, model, effort)
