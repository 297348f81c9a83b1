"""Drives setup as the interfaces do."""

import copy
from functools import partial

from msgspec import structs

from orrery_engine.core.ledger import open_ledger
from orrery_engine.core.pins import Scope
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.consent import Consent
from orrery_engine.setup.installing import plan_install
from orrery_engine.setup.profile import LANES, Asker, Preferences, RoleChoice, Roles
from orrery_engine.setup.store import Wanted
from orrery_engine.setup.surface import current_surface
from orrery_engine.setup.validation import to_profile


def suggested(client):
    pins = ADAPTERS[client].suggestions
    return {
        lane: {"model": pins[lane].model} | ({"effort": pins[lane].effort} if pins[lane].effort else {})
        for lane in LANES
    }


def flags(client, scope="project", **models):
    words = ["--client", client, "--scope", scope]
    for lane, pin in suggested(client).items():
        words += [f"--{lane}", models.get(lane, pin["model"])]
        words += [f"--{lane}-effort", pin["effort"]] if "effort" in pin else []
    return words


def profile(home, client="codex", scope="project", workspace=None, **models):
    roles = Roles(
        *(RoleChoice(**pin | {"model": models.get(lane, pin["model"])}) for lane, pin in suggested(client).items())
    )
    return to_profile(
        home.context, Preferences(client=client, scope=Scope(scope), roles=roles), workspace or home.workspace
    )


def installer(home, *arguments, workspace=None, **models):
    chosen = profile(home, *arguments, workspace=workspace, **models)
    return partial(plan_install, home.context, chosen, workspace or home.workspace, Asker.PERSON)


def apply(home, planner, *arguments):
    """`planner` is ready to call, or takes the context and `arguments`."""
    consent = Consent(home.context, Asker.PERSON)
    consent.recover()
    preview = consent.preview(planner if isinstance(planner, partial) else partial(planner, home.context, *arguments))
    return consent.confirm(preview.plan.operation, preview.token, preview.second_token)


def install(home, *arguments, **options):
    """Gives the files by lane."""
    return {change.role: change.path for change in apply(home, installer(home, *arguments, **options)).plan.changes}


def here(home, client=None):
    return Wanted(home.workspace, client)


def tree(home):
    """Every file outside the state folder and git's own."""
    files = (path for path in home.path.rglob("*") if path.is_file() and not path.is_relative_to(home.context.state))
    return {str(path.relative_to(home.path)): path.read_bytes() for path in files if ".git" not in path.parts}


def older_surface():
    """As if the version before had no reset tool, a safer uninstall, fewer arguments and another text for Sol."""
    surface = copy.deepcopy(current_surface())
    tools = {tool["name"]: tool for tool in surface.tools}
    del tools["reset_configuration"]
    del tools["get_preferences"]["inputSchema"]["properties"]["scope"]
    tools["save_preferences"]["annotations"]["destructiveHint"] = True
    tools["get_setup_status"]["outputSchema"]["required"].remove("installed")
    texts = surface.texts | {"roles/advisor.md": surface.texts["roles/advisor.md"].replace("Only read. ", "")}
    return structs.replace(surface, tools=list(tools.values()), texts=texts)


def approve_instead(home, surface):
    with open_ledger(home.context) as ledger:
        ledger.execute("INSERT INTO surfaces VALUES (?, '')", (surface.canonical().decode(),))
