"""Adding and removing accounts and sandboxes."""

import os
import re
import secrets
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from orrery_engine.accounts import store
from orrery_engine.accounts.choosing import current, within
from orrery_engine.accounts.furnishing import furnish_account, furnish_sandbox, write_settings
from orrery_engine.accounts.store import ORIGIN, Account, Sandbox, Sharing
from orrery_engine.core.context import SANDBOXES, Context
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.core.text import NAME_RULE, is_name, is_utf8
from orrery_engine.hosts.accounts import HOUSINGS, housing_for
from orrery_engine.setup.store import installs

# Orrery's own, and those that a shell runs, computes or will not let anyone set.
_RESERVED = re.compile(
    r"ORRERY_\w*|HOME|XDG_DATA_HOME|_|IFS|ENV|(OLD)?PWD|SHLVL|R?PS\d?|(R|S)?PROMPT(\d|_COMMAND)?|prompt|MAIL(PATH|CHECK)"
    r"|BASH\w*|ZSH_\w+|fish_\w+|SHELLOPTS|S?RANDOM|SECONDS|LINENO|OPTIND|HIST(CMD|SIZE)|SAVEHIST|E?[UG]ID|PPID|USERNAME"
    r"|COLUMNS|LINES|FUNCNEST|KEYTIMEOUT|LISTMAX|TMOUT|argv|status|[fc]?d?path|history|version"
)


def add_account(context: Context, client: str, name: str) -> Account:
    account = Account(secrets.token_hex(4), housing_for(client).host.name, name)
    with store.changing(context) as register:
        _check_name(name, [each.name for each in register.accounts if each.client == account.client])
        register.accounts.append(account)
    furnish_account(context.at_origin(), account)  # Every use does this again, should it be cut short here.
    return account


def login_program(context: Context, client: str) -> str:
    return housing_for(client).host.require_program(context, "Install it, or add the account with --no-login.")


def sign_in(context: Context, account: Account, arguments: Iterable[str] = ()) -> None:
    """The host's own login, on this terminal. Its output goes to stderr, so that a report on stdout stays whole."""
    command = [login_program(context, account.client), *HOUSINGS[account.client].login, *arguments]
    env = within(context.at_origin(), account.client, account.name).child_env()
    if code := subprocess.run(command, env=env, stdout=2).returncode:
        next_step = "The account is there; try again with `orrery account login`."
        raise OrreryError(f"The host's login ended with exit code {code}.", next_step)


def one_account(context: Context, name: str, client: str | None) -> Account:
    if name == ORIGIN:
        raise OrreryError("origin is your own config folder, and Orrery leaves it alone.", "Name another account.")
    first, *others = store.read(context).named(name, client and housing_for(client).host.name)
    if others:
        raise BadArgumentError(f"Several hosts have an account named {name!r}.", "Choose one with --client.")
    return first


def remove_account(context: Context, account: Account) -> None:
    _refuse_in_use(context, account)
    with store.changing(context) as register:
        borrowers = (box.tool_folder(context, account.client, account) for box in register.sandboxes)
        _delete(account.folder(context), *borrowers)
        register.accounts = [each for each in register.accounts if each.id != account.id]


def create_sandbox(
    context: Context,
    name: str,
    tools: Collection[str] | None = None,
    sessions: Sharing | None = None,
    memory: Sharing | None = None,
    clone: str | None = None,
) -> Sandbox:
    """What is not given is the clone's. A clone takes variables and settings too, but no conversations or memory."""
    with store.changing(context) as register:
        _check_name(name, [each.name for each in register.sandboxes])
        model = Sandbox("", ORIGIN, list(HOUSINGS)) if clone in (None, ORIGIN) else register.sandbox(clone or "")
        hosts = model.tools if tools is None else _hosts(tools)
        sharing = sessions or model.sessions, memory or model.memory
        sandbox = Sandbox(secrets.token_hex(4), name, hosts, *sharing, dict(model.env))
        context.private_folder(SANDBOXES, sandbox.id)
        for client in set(hosts) & set(model.tools if model.id else ()):
            _clone_settings(context, client, model, sandbox)
        register.sandboxes.append(sandbox)
    return sandbox


def change_tools(context: Context, name: str, add: Collection[str] = (), remove: Collection[str] = ()) -> None:
    """A removed tool's folder and conversations stay until the sandbox is deleted."""
    with store.changing(context) as register:
        sandbox = register.sandbox(name)
        sandbox.tools = [tool for tool in _hosts([*sandbox.tools, *add]) if tool not in _hosts(remove)]


def change_variables(context: Context, name: str, changes: Mapping[str, str | None]) -> None:
    """None removes a variable."""
    with store.changing(context) as register:
        env = register.sandbox(name).env
        for variable, value in changes.items():
            if value is not None:
                _check_variable(variable, value)
                env[variable] = value
            elif env.pop(variable, None) is None:
                raise OrreryError(f"{name!r} does not set {variable!r}.", "See `orrery sandbox info`.")


def rename_sandbox(context: Context, name: str, new_name: str) -> None:
    _refuse_from_inside(context, name)
    with store.changing(context) as register:
        sandbox = register.sandbox(name)
        _check_name(new_name, [each.name for each in register.sandboxes])
        sandbox.name = new_name


def deletion_question(context: Context, name: str) -> str:
    _refuse_from_inside(context, name)
    sandbox = store.read(context).sandbox(name)
    kinds = {"conversations": sandbox.sessions, "memory": sandbox.memory}
    isolated = " and ".join(kind for kind, sharing in kinds.items() if sharing == "isolated")
    loss = f" Its isolated {isolated} will be lost for good." if isolated else " Shared conversations stay."
    return f"Delete the sandbox {name!r}, with its settings and variables?{loss}"


def removal_question(context: Context, account: Account) -> str:
    _refuse_in_use(context, account)
    pinned = {
        each.profile.workspace or "every project"
        for each in installs(context)
        for role in each.profile.roles.by_lane().values()
        if (role.client or each.profile.client, role.account) == (account.client, account.name)
    }
    question = f"Remove the {account.client} account {account.name!r}, with its login and settings? Conversations stay."
    return question + f" Pins name it, so runs will be refused in {', '.join(sorted(pinned))}." * bool(pinned)


def delete_sandbox(context: Context, name: str) -> None:
    _refuse_from_inside(context, name)
    with store.changing(context) as register:
        sandbox = register.sandbox(name)
        _delete(sandbox.folder(context), sandbox.conversations(context))
        register.sandboxes.remove(sandbox)


def carry_over(context: Context) -> None:
    """Brings what has changed in origin to every folder now, for shells that are already inside one."""
    origin, register = context.at_origin(), store.read(context)
    for account in register.accounts:
        furnish_account(origin, account)
    users = [*((client, None) for client in HOUSINGS), *((each.client, each) for each in register.accounts)]
    for sandbox in register.sandboxes:
        for client, user in users:
            if sandbox.tool_folder(origin, client, user).exists():
                furnish_sandbox(origin, sandbox, client, user)


def _clone_settings(context: Context, client: str, model: Sandbox, sandbox: Sandbox) -> None:
    housing, origin = HOUSINGS[client], context.at_origin()
    old, new = (housing.settings_files(furnish_sandbox(origin, box, client, None)) for box in (model, sandbox))
    for source, target in zip(old, new, strict=True):
        if source.exists():
            write_settings(target, housing.portable(source, target))


def _hosts(tools: Collection[str]) -> list[str]:
    return sorted({housing_for(tool).host.name for tool in tools})


def _check_name(name: str, taken: list[str]) -> None:
    if not is_name(name):
        raise BadArgumentError(f"{name!r} cannot be a name.", NAME_RULE)
    if name in (ORIGIN, *taken):
        raise OrreryError(f"The name {name!r} is taken.", "Choose another.")


def _check_variable(name: str, value: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        # It is not repeated: NAME=VALUE may have been typed as one word.
        raise BadArgumentError("That is not a variable's name.", "Use letters, digits and _, then give the value.")
    if _RESERVED.fullmatch(name) or any(name == housing.host.home_variable for housing in HOUSINGS.values()):
        raise OrreryError(f"A sandbox cannot set {name}: Orrery or the shell manages it.", "Choose another variable.")
    if "\0" in value or not is_utf8(value):
        raise BadArgumentError(f"The value of {name} is not text.", "Give it as UTF-8, with no NUL.")


def _refuse_in_use(context: Context, account: Account) -> None:
    if current(context).accounts[account.client] == account.name:
        raise OrreryError(f"This shell uses {account.name!r}.", "Run `orrery account use origin` first.")


def _refuse_from_inside(context: Context, name: str) -> None:
    if name == ORIGIN:
        raise OrreryError("origin is your own setup, and Orrery leaves it alone.", "Name a sandbox.")
    if current(context).sandbox == name:
        raise OrreryError(f"This shell is in {name!r}.", "Run `orrery exit` first.")


def _delete(*folders: Path) -> None:
    """Before their record goes, or an interruption would leave a login that no command can remove.

    rmtree removes a link, and never what it leads to.
    """
    for folder in folders:
        if folder.is_symlink():
            folder.unlink()
        elif os.path.exists(folder):
            shutil.rmtree(folder)
