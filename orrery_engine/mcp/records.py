"""The arguments and results of the setup tools."""

from datetime import datetime

from msgspec import Struct

from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.setup.doctor import Finding
from orrery_engine.setup.ownership import State
from orrery_engine.setup.plan import Action
from orrery_engine.setup.profile import Profile, Recommendation, Strict
from orrery_engine.setup.status import Readiness


class Where(Strict, frozen=True, kw_only=True):
    workspace: str | None = None
    client: str | None = None
    scope: Scope | None = None


class Confirmable(Where, frozen=True, kw_only=True):
    confirmation_token: str | None = None


class Confirmed(Where, frozen=True, kw_only=True):
    confirmation_token: str
    user_scope_confirmation_token: str | None = None


class Result(Struct, frozen=True, rename="camel"):
    pass


class StatusResult(Result, frozen=True):
    status: Readiness
    detail: str
    tools_digest: str
    approved_tools_digest: str | None
    pending_recovery: bool
    installed: bool
    suggestions: dict[str, Recommendation]


class Validation(Result, frozen=True):
    status: Readiness
    valid: bool
    detail: str
    pending_recovery: bool
    findings: list[Finding]


class Saved(Result, frozen=True):
    saved: bool
    preferences: Profile
    pending_recovery: bool


class RenderedFile(Result, frozen=True):
    role: str
    path: str
    content: str
    hash: str


class Target(Result, frozen=True):
    path: str
    state: State | None
    action: Action


class Rendered(Result, frozen=True):
    client: str
    scope: Scope
    files: list[RenderedFile]
    role_ids: dict[str, str]
    read_only_mechanism: ReadOnly
    warnings: list[str]
    plan_digest: str
    target_state: list[Target]
    expires_at: datetime
    confirmation_token: str
    user_scope_confirmation_token: str | None
    pending_recovery: bool


class Installed(Result, frozen=True):
    installed: list[str]
    backups: list[str]
    role_ids: dict[str, str]
    next: str


class TwoSteps(Result, frozen=True, omit_defaults=True):
    requires_confirmation: bool
    summary: str
    confirmation_token: str | None = None
    files: list[str] | None = None
    warnings: list[str] = []
    removed: list[str] | None = None
    reset: bool | None = None
