"""Install, connect and uninstall."""

import asyncio
from functools import partial

from msgspec import structs
from textual.content import Content

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.pins import Scope
from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Tone
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import store
from orrery_engine.setup.connecting import plan_connect, registered_entry
from orrery_engine.setup.guarding import GUARD_OFFER, has_guard
from orrery_engine.setup.installing import describe, plan_install, plan_uninstall
from orrery_engine.setup.plan import Plan
from orrery_engine.setup.planner import GUARANTEES, guarantees
from orrery_engine.setup.profile import LANES, Asker, Profile
from orrery_engine.setup.surface import has_changed
from orrery_engine.setup.validation import require_project, to_profile
from orrery_tui.actions import APPLY, CONNECT, DECLINE
from orrery_tui.flows.approving import offer_usual
from orrery_tui.flows.base import Desk
from orrery_tui.flows.diagnostics import review_digest
from orrery_tui.flows.draft import Pins
from orrery_tui.screens.menu import Menu
from orrery_tui.screens.pins import PinsForm
from orrery_tui.screens.setup_pages import host_row
from orrery_tui.screens.sheet import Sheet
from orrery_tui.themes import QUIET, TONES
from orrery_tui.typeset import BLANK, fit, quiet, wrap

_COLUMNS_MEAN = (
    "Which host do you chat in? The columns say whether a pinned effort holds, what keeps the reviewer from writing "
    "when the chat (native) or Orrery (launched) starts it, and what the log proves.\n\n "
)


async def install(desk: Desk) -> None:
    if not await _surface_is_approved(desk):
        return
    steps = (_choose_host, _choose_scope, _choose_pins, _confirm)
    step = 0
    while 0 <= step < len(steps):
        step += 1 if await steps[step](desk) else -1


async def connect(desk: Desk) -> None:
    if not await _surface_is_approved(desk):
        return
    while await _choose_host(desk, "Connect · Host") and not await _connect(desk, _adapter(desk)):
        pass


async def uninstall(desk: Desk) -> None:
    if not await _surface_is_approved(desk):
        return
    await asyncio.to_thread(desk.consent.recover)
    profiles = [each.profile for each in store.installs(desk.context, desk.here)]
    if not profiles:
        raise OrreryError("No roles are installed for this workspace.", "Press i to install them.")
    rows = [Content(printable(describe(desk.context, *profile.key))) for profile in profiles]
    chosen = 0
    while (
        len(rows) == 1
        or (chosen := await desk.ask(Menu("Uninstall", quiet("Which roles?"), rows, cursor=chosen))) is not None
    ):
        wanted = structs.replace(desk.here, client=profiles[chosen].client, scope=profiles[chosen].scope)
        outcome = await desk.carry_out(partial(plan_uninstall, desk.context, wanted), "Uninstall")
        if outcome:
            await desk.report(outcome, "Uninstalled")
        if outcome or len(rows) == 1:
            return


async def _surface_is_approved(desk: Desk) -> bool:
    if has_changed(desk.context):
        await review_digest(desk)
    return not has_changed(desk.context)


def _title(step: int, name: str) -> str:
    return f"Install · {step} of 4 · {name}"


def _adapter(desk: Desk) -> Adapter:
    return ADAPTERS[desk.draft.client or ""]


def _saved(desk: Desk) -> Profile | None:
    wanted = structs.replace(desk.here, client=desk.draft.client, scope=desk.draft.scope)
    return next(iter(store.profiles(desk.context, wanted)), None)


async def _choose_host(desk: Desk, title: str = _title(1, "Host")) -> bool:
    present = [adapter for adapter in ADAPTERS.values() if adapter.is_present(desk.context)]
    hosts = [*present, *(adapter for adapter in ADAPTERS.values() if adapter not in present)]
    rows, details = [], []
    for host in hosts:
        found, can = host in present, host.capabilities
        name = Content.assemble(("● ", TONES[Tone.GOOD]) if found else quiet("○ "), host.title)
        rows.append(host_row(name, guarantees(can)))
        source = "Tested on the real program." if can.ran else "From its documentation, not run."
        details.append(
            [Content(f"{'Found' if found else 'Not found'} on this machine. {source}"), *map(quiet, can.caveats)]
        )
    if desk.draft.client is None and (saved := store.profile_keys(desk.context, desk.here)):
        desk.draft.client, desk.draft.scope = saved[0][0], Scope.PROJECT if saved[0][1] else Scope.USER
    cursor = hosts.index(_adapter(desk)) if desk.draft.client else 0
    heading = (_COLUMNS_MEAN + host_row(BLANK, GUARANTEES)).rstrip().stylize(QUIET)
    chosen = await desk.ask(Menu(title, heading, rows, details, cursor))
    if chosen is not None:
        desk.draft.client = hosts[chosen].name
    return chosen is not None


async def _choose_scope(desk: Desk) -> bool:
    adapter, scopes = _adapter(desk), list(Scope)
    folders = [adapter.role_place(desk.context, scope, desk.workspace, "role").path.parent for scope in scopes]
    rows = [
        fit(name, 16) + quiet(printable(desk.context.abbreviate(folder)))
        for name, folder in zip(("This project", "Every project"), folders, strict=True)
    ]
    needs = adapter.capabilities.project_needs or ""
    details = [
        [Content(f"The files can go into git, and teammates can adopt them. {needs}")],
        [Content("You will be asked twice.")],
    ]
    heading, cursor = quiet(f"Where should {adapter.title} find the roles?"), scopes.index(desk.draft.scope)
    try:
        require_project(desk.context, adapter, desk.workspace)
    except OrreryError as error:
        heading, scopes, rows, details, cursor = quiet(printable(error.cause)), scopes[1:], rows[1:], details[1:], 0
    chosen = await desk.ask(Menu(_title(2, "Scope"), heading, rows, details, cursor))
    if chosen is not None:
        desk.draft.scope = scopes[chosen]
    return chosen is not None


def _pins(desk: Desk) -> Pins:
    key, saved = (_adapter(desk).name, desk.draft.scope), _saved(desk)
    typed = next((pins for (client, _), pins in desk.draft.pins.items() if client == key[0]), None)
    return desk.draft.pins.setdefault(key, typed if typed and not saved else Pins.starting_from(_adapter(desk), saved))


async def _choose_pins(desk: Desk) -> bool:
    own, saved = _adapter(desk), _saved(desk)
    hosts = {lane: ADAPTERS[(saved and saved.roles.by_lane()[lane].client) or own.name] for lane in LANES}
    return bool(await desk.ask(PinsForm(_title(3, f"Pins for {own.title}"), desk.context, hosts, own, _pins(desk))))


async def _confirm(desk: Desk) -> bool:
    adapter, context = _adapter(desk), desk.context
    preferences = _pins(desk).as_preferences(adapter.name, desk.draft.scope, _saved(desk))

    def planner() -> Plan:
        return plan_install(context, to_profile(context, preferences, desk.workspace), desk.workspace, Asker.PERSON)

    if (outcome := await desk.carry_out(planner, _title(4, "Preview"))) is None:
        return False
    desk.draft.pins.clear()
    if registered_entry(context, adapter, desk.workspace):
        await offer_usual(desk)
        await desk.report(outcome, "Installed")
        return True
    offer = f"To let its chats open runs, press c and connect {adapter.title} to Orrery's MCP server."
    while await desk.report(outcome, "Installed", offer, CONNECT) and not await _connect(desk, adapter):
        pass
    return True


async def _connect(desk: Desk, adapter: Adapter) -> bool:
    question = Sheet("The guard", partial(wrap, GUARD_OFFER), APPLY, DECLINE)
    guard = adapter.guard and (has_guard(desk.context, adapter, desk.workspace) or await desk.ask(question))
    planner = partial(plan_connect, desk.context, adapter, desk.workspace, True if guard else None)
    if outcome := await desk.carry_out(planner, "Connect"):
        await offer_usual(desk)
        await desk.report(outcome, "Connected")
    return outcome is not None
