"""The setup tools. Each docstring is the description that a model reads; `make surface` publishes a change."""

from collections.abc import Callable
from functools import partial

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import LedgerError
from orrery_engine.core.pins import Scope
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.mcp import records
from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.session import Session
from orrery_engine.setup import journal, store
from orrery_engine.setup.consent import Outcome
from orrery_engine.setup.doctor import Level, diagnose, is_healthy
from orrery_engine.setup.installing import plan_install, plan_reset, plan_uninstall
from orrery_engine.setup.ownership import digest
from orrery_engine.setup.plan import Action, Operation, Plan
from orrery_engine.setup.profile import Asker, Preferences, Profile, Recommendation
from orrery_engine.setup.status import Readiness, setup_status
from orrery_engine.setup.store import Wanted
from orrery_engine.setup.validation import to_profile


def get_setup_status(session: Session, arguments: records.Where) -> records.StatusResult:
    """Whether Orrery is set up for this workspace, with suggested pins. Call it first."""
    status = setup_status(session.context, _anywhere(session, arguments))
    adapter = ADAPTERS.get(arguments.client or "", session.caller)
    suggested = adapter.suggestions if adapter and status.status is Readiness.MISSING else {}
    return records.StatusResult(
        status.status,
        status.detail,
        status.tools_digest,
        status.approved_tools_digest,
        status.pending_recovery,
        bool(status.installed),
        {lane: Recommendation(pin.model or "", pin.effort) for lane, pin in suggested.items()},
    )


def get_preferences(session: Session, arguments: records.Where) -> Profile:
    """The pins that apply to this workspace."""
    return store.profile_for(session.context, _wanted(session, arguments))


def validate_configuration(session: Session, arguments: records.Where) -> records.Validation:
    """Whether the saved pins and installed files are valid. Also finds host settings that would beat a pin."""
    wanted = _anywhere(session, arguments)
    status, findings = setup_status(session.context, wanted), diagnose(session.context, wanted, run_time=False)
    problems = " ".join(f"{found.message} {found.cure}" for found in findings if found.level is Level.PROBLEM)
    valid = status.status is Readiness.READY and is_healthy([found for found in findings if not found.external])
    return records.Validation(status.status, valid, problems or status.detail, status.pending_recovery, findings)


def save_preferences(session: Session, arguments: Preferences) -> records.Saved:
    """Saves the exact model ids and efforts that the user chose. Writes no role file. client is one of codex,
    claude-code, github-copilot, gemini, cursor, vscode, kiro. Enable appTaskLane (Luna) only if the user asks."""
    workspace = session.workspace(arguments.workspace)
    profile = to_profile(session.context, arguments, workspace)
    session.consent.save(profile, workspace)
    session.last_saved[workspace] = Wanted(workspace, profile.client, profile.scope)
    return records.Saved(True, profile, journal.is_pending(session.context))


def render_client_adapter(session: Session, arguments: records.Where) -> records.Rendered:
    """Previews the role files, with a single-use token for ten minutes. Show the files and warnings to the user."""
    context, wanted = session.context, _wanted(session, arguments)
    saved = session.last_saved.get(wanted.workspace)
    if saved and wanted.scope is None and saved.client == wanted.client and store.profile_keys(context, saved):
        wanted = saved
    profile = store.profile_for(context, wanted)
    exact = structs.replace(wanted, client=profile.client, scope=profile.scope)
    preview = session.consent.preview(
        lambda: plan_install(context, store.profile_for(context, exact), wanted.workspace, Asker.MODEL)
    )
    plan = preview.plan
    return records.Rendered(
        profile.client,
        profile.scope,
        [
            records.RenderedFile(change.role, str(change.path), change.after.decode(), digest(change.after))
            for change in plan.changes
            if change.role and change.after
        ],
        plan.role_ids,
        ADAPTERS[profile.client].capabilities.native_read_only,
        [*plan.obstacles, *plan.warnings],
        plan.digest,
        [records.Target(str(change.path), change.state, change.action) for change in plan.changes],
        preview.expires_at,
        preview.token,
        preview.second_token,
        journal.is_pending(context),
    )


def install_client_adapter(session: Session, arguments: records.Confirmed) -> records.Installed:
    """Writes exactly the previewed files. Only after the user said yes; at user scope, after a second yes."""
    tokens = (arguments.confirmation_token, arguments.user_scope_confirmation_token)
    outcome = _confirm(session, Operation.INSTALL, arguments, *tokens)
    installed = [str(change.path) for change in outcome.plan.changes if change.role]
    return records.Installed(installed, outcome.backups, outcome.plan.role_ids, outcome.plan.next_step)


def uninstall_client_adapter(session: Session, arguments: records.Confirmable) -> records.TwoSteps:
    """Removes Orrery's unedited role files. Call it without a token to preview, and with it after the user's yes."""
    return _two_steps(session, Operation.UNINSTALL, plan_uninstall, arguments)


def reset_configuration(session: Session, arguments: records.Confirmable) -> records.TwoSteps:
    """Forgets the saved pins, once the files are uninstalled. The same two steps as uninstalling."""
    return _two_steps(session, Operation.RESET, plan_reset, arguments)


def _anywhere(session: Session, arguments: records.Where) -> Wanted:
    """A broken ledger is for the status to report."""
    try:
        return _wanted(session, arguments)
    except LedgerError:
        return Wanted(session.workspace(arguments.workspace))


def _wanted(session: Session, arguments: records.Where) -> Wanted:
    return session.wanted(arguments.workspace, arguments.client, arguments.scope)


def _two_steps(
    session: Session, operation: Operation, planner: Callable[[Context, Wanted], Plan], arguments: records.Confirmable
) -> records.TwoSteps:
    if arguments.confirmation_token is not None:
        plan = _confirm(session, operation, arguments, arguments.confirmation_token).plan
        reset = operation is Operation.RESET or None
        return records.TwoSteps(False, plan.summary, None, None, plan.warnings, plan.paths(Action.REMOVE), reset)
    session.consent.recover()
    preview = session.consent.preview(partial(planner, session.context, _wanted(session, arguments)))
    plan = preview.plan
    return records.TwoSteps(True, plan.summary, preview.token, plan.paths(Action.REMOVE), plan.warnings)


def _confirm(
    session: Session, operation: Operation, arguments: records.Where, token: str, second: str | None = None
) -> Outcome:
    session.consent.recover()
    plan = session.consent.pending(operation, token).plan
    elsewhere = arguments.workspace is not None and session.workspace(arguments.workspace) != plan.workspace
    other_scope = operation is Operation.INSTALL and arguments.scope is (
        Scope.PROJECT if plan.affects_every_project else Scope.USER
    )
    if elsewhere or other_scope or (plan.client and arguments.client not in (None, plan.client)):
        raise OrreryError("That token is from a preview for another workspace, host or scope.", "Preview this one.")
    return session.consent.confirm(operation, token, second)


SETUP_TOOLS = (
    Tool(get_setup_status, read_only=True),
    Tool(get_preferences, read_only=True),
    Tool(validate_configuration, read_only=True),
    Tool(save_preferences, idempotent=True, stores_arguments=True),
    Tool(render_client_adapter),
    Tool(install_client_adapter, destructive=True),
    Tool(uninstall_client_adapter, destructive=True),
    Tool(reset_configuration, destructive=True),
)
