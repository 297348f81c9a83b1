"""The commands that change role files and pins."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from orrery_engine.accounts.choosing import within
from orrery_engine.cli.confirming import carry_out
from orrery_engine.cli.options import Command, workspace_option
from orrery_engine.cli.talking import confirm_options
from orrery_engine.core.context import Context
from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.hosts.adapters import ADAPTERS, adapter_for
from orrery_engine.setup import store
from orrery_engine.setup.installing import plan_install, plan_reset, plan_uninstall
from orrery_engine.setup.mending import plan_forget, plan_refresh, plan_repair
from orrery_engine.setup.plan import Plan
from orrery_engine.setup.profile import LANES, Asker, LunaLane, Orchestrator, Preferences, Profile, RoleChoice, Roles
from orrery_engine.setup.store import Wanted
from orrery_engine.setup.validation import to_profile

_CLIENTS = f"{', '.join(ADAPTERS)}."
_SCOPE = click.Choice([scope.value for scope in Scope])
_ROLE_FIELDS = ("effort", "launch", "client", "account")


def where_options(command: Command) -> Command:
    command = click.option("--scope", type=_SCOPE, help="Default: this project's, else the user's.")(command)
    return workspace_option(click.option("--client", help=_CLIENTS)(command))


def wanted_by(context: Context, workspace: Path | None, client: str | None, scope: str | None) -> Wanted:
    name = None if client is None else adapter_for(client).name
    return Wanted(context.workspace(workspace), name, Scope(scope) if scope else None)


def _role_options(command: Command) -> Command:
    for lane, body in reversed(LANES.items()):
        name = body.title()
        for option in (
            click.option(f"--{lane}-account", metavar="NAME", help=f"The account that {name} is launched under."),
            click.option(f"--{lane}-client", metavar="CLIENT", help=f"Launch {name} on another host."),
            click.option(
                f"--{lane}-launch/--{lane}-native", default=None, help=f"Who starts {name}: Orrery, or the chat."
            ),
            click.option(f"--{lane}-effort", metavar="EFFORT", help=f"{name}'s effort."),
            click.option(f"--{lane}", metavar="MODEL", help=f"{name}'s exact model id."),
        ):
            command = option(command)
    return command


@click.command()
@click.option("--client", required=True, help=_CLIENTS)
@click.option(
    "--scope", type=_SCOPE, default=Scope.PROJECT.value, show_default=True, help="This project, or all yours."
)
@workspace_option
@_role_options
@click.option(
    "--minimum-readonly", type=click.Choice([*map(str, ReadOnly)]), help="Default: the best that Sol can have."
)
@click.option("--luna/--no-luna", default=None, help="The Luna lane. Default: off.")
@click.option("--recommendation", metavar="MODEL", help="A model to suggest for the chat itself. It is never enforced.")
@confirm_options
def install(client: str, scope: str, workspace: Path | None, yes: bool, as_json: bool, **flags: Any) -> None:
    """Preview and install the three role files. With fewer than three models, the rest is as saved."""
    context = Context.of_process()
    wanted = wanted_by(context, workspace, client, scope)
    saved = None if all(flags[lane] for lane in LANES) else next(iter(store.profiles(context, wanted)), None)
    luna = saved.app_task_lane if saved and flags["luna"] is None else LunaLane(bool(flags["luna"]))
    orchestrator = Orchestrator("inherit", flags["recommendation"])
    minimum = ReadOnly(flags["minimum_readonly"]) if flags["minimum_readonly"] else None
    keeps_sol = flags["advisor_launch"] is None and flags["advisor_client"] is None
    preferences = Preferences(
        client=client,
        scope=Scope(scope),
        orchestrator=saved.orchestrator if saved and orchestrator.recommendation is None else orchestrator,
        roles=Roles(*(_choice(client, lane, flags, saved) for lane in LANES)),
        minimum_readonly=minimum or (saved.minimum_readonly if saved and keeps_sol else None),
        app_task_lane=luna,
    )
    profile = to_profile(context, preferences, wanted.workspace)
    for role in profile.roles.by_lane().values():
        if role.account is not None:  # A name that is no account's is refused now, and not at the first run.
            within(context, role.client or profile.client, role.account)
    carry_out(
        context, partial(plan_install, context, profile, wanted.workspace, Asker.PERSON), yes=yes, as_json=as_json
    )


def _choice(client: str, lane: str, flags: dict[str, Any], saved: Profile | None) -> RoleChoice:
    given = {field: flags[f"{lane}_{field}"] for field in _ROLE_FIELDS if flags[f"{lane}_{field}"] is not None}
    if flags[lane] is not None:
        given["model"] = flags[lane]
    if saved:
        return structs.replace(saved.roles.by_lane()[lane], **given)
    if "model" not in given:
        suggested = " ".join(
            f"--{each} {pin.model}" + f" --{each}-effort {pin.effort}" * bool(pin.effort)
            for each, pin in adapter_for(client).suggestions.items()
            if each in LANES and not flags[each]
        )
        raise click.UsageError(f"Give each role's exact model id. To take the suggestions, add:\n{suggested}")
    return RoleChoice(**given)


def _command(name: str, description: str, planner: Callable[[Context, Wanted], Plan]) -> click.Command:
    @click.command(name, help=description)
    @where_options
    @confirm_options
    def command(workspace: Path | None, client: str | None, scope: str | None, yes: bool, as_json: bool) -> None:
        context = Context.of_process()
        wanted = wanted_by(context, workspace, client, scope)
        carry_out(context, partial(planner, context, wanted), yes=yes, as_json=as_json)

    return command


uninstall = _command("uninstall", "Remove the role files. One that was edited stays.", plan_uninstall)
reset = _command("reset", "Forget the saved pins, once their files are uninstalled.", plan_reset)
repair = _command("repair", "Write the saved pins again, where a role file is missing or out of date.", plan_repair)


def _plan_adopt(context: Context, wanted: Wanted) -> Plan:
    from orrery_engine.runs.moving import plan_adopt

    return plan_adopt(context, wanted)


adopt = _command("adopt", "Take over a teammate's role files, or a project that has moved.", _plan_adopt)


@click.command()
@where_options
@confirm_options
def forget(workspace: Path | None, client: str | None, scope: str | None, yes: bool, as_json: bool) -> None:
    """Forget the installs of projects that are gone, or with an option, this one. No file is touched."""
    context = Context.of_process()
    wanted = wanted_by(context, workspace, client, scope) if workspace or client or scope else None
    carry_out(context, partial(plan_forget, context, wanted), yes=yes, as_json=as_json)


@click.command()
@confirm_options
def refresh(yes: bool, as_json: bool) -> None:
    """Bring every project's role files and skills up to this version's texts. The pins stay."""
    context = Context.of_process()
    carry_out(context, partial(plan_refresh, context), yes=yes, as_json=as_json)
