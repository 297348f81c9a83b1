"""Which sandbox and accounts an environment selects, and the environment that selects others."""

import os
from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec import Struct, structs

from orrery_engine.accounts import store
from orrery_engine.accounts.furnishing import furnish_account, furnish_sandbox
from orrery_engine.accounts.store import ORIGIN, Account, Register, Sandbox
from orrery_engine.core.context import CHOICE_VARIABLE, DISPLACED_VARIABLE, ORIGIN_VARIABLE, Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts import host_name
from orrery_engine.hosts.accounts import HOUSINGS, housing_for

SANDBOX_VARIABLE = "ORRERY_SANDBOX"  # For the user's prompt.
Changes = dict[str, str | None]  # None clears a variable.


class Current(Struct):
    sandbox: str
    accounts: dict[str, str]  # By host.


class _Choice(Struct, omit_defaults=True):
    sandbox: str = ORIGIN
    accounts: dict[str, str] = {}  # Without those that are origin.
    outside: dict[str, str] = {}  # The accounts at the time when the sandbox was entered.


def current(context: Context) -> Current:
    choice = _choice(context)
    return Current(choice.sandbox, dict.fromkeys(HOUSINGS, ORIGIN) | choice.accounts)


def within(
    context: Context, client: str | None = None, account: str | None = None, sandbox: str | None = None
) -> Context:
    """None keeps what the environment has. With no client, every host that has an account of that name takes it."""
    if account is None and sandbox is None and CHOICE_VARIABLE not in context.env:
        return context
    register, choice = store.read(context), _choice(context)
    if sandbox is not None:
        outside = choice.accounts if choice.sandbox == ORIGIN else choice.outside
        choice = _Choice(sandbox, choice.accounts, {} if sandbox == ORIGIN else outside)
    if account == ORIGIN:
        hosts = HOUSINGS if client is None else [host_name(client)]
        choice.accounts = {host: name for host, name in choice.accounts.items() if host not in hosts}
    elif account is not None:
        chosen = register.named(account, client and housing_for(client).host.name)
        choice.accounts = choice.accounts | {each.client: each.name for each in chosen}
    return _applied(context.at_origin(), register, choice)


def leaving(context: Context) -> Context:
    """As it was before the sandbox was entered. Outside one, as it was before any account was chosen."""
    if CHOICE_VARIABLE not in context.env:
        raise OrreryError("This shell is in no sandbox and uses no account.", "There is nothing to leave.")
    outside = _choice(context).outside
    register = store.read(context) if outside else Register()
    still_there = {each.client: each.name for each in register.accounts if outside.get(each.client) == each.name}
    return _applied(context.at_origin(), register, _Choice(accounts=still_there))


def memory_folder(context: Context) -> Path | None:
    """None where memory is shared."""
    sandbox = _sandbox(context, current(context).sandbox)
    return sandbox.folder(context) / "memory" if sandbox and sandbox.memory == "isolated" else None


def _sandbox(context: Context, name: str) -> Sandbox | None:
    return None if name == ORIGIN else store.read(context).sandbox(name)


def _choice(context: Context) -> _Choice:
    try:
        return msgspec.json.decode(context.env.get(CHOICE_VARIABLE, "{}"), type=_Choice)
    except ValueError:
        raise OrreryError(f"{CHOICE_VARIABLE} is damaged.", "Unset it, or open a new shell.") from None


def _applied(origin: Context, register: Register, choice: _Choice) -> Context:
    if choice == _Choice():
        return origin
    sandbox = None if choice.sandbox == ORIGIN else register.sandbox(choice.sandbox)
    changes: Changes = {**sandbox.env, SANDBOX_VARIABLE: sandbox.name} if sandbox else {}
    for client in HOUSINGS:
        account = register.named(choice.accounts[client], client)[0] if client in choice.accounts else None
        changes |= _host_changes(origin, client, account, sandbox)
    folders = changes.keys() & {housing.host.home_variable for housing in HOUSINGS.values()}
    changes |= {
        CHOICE_VARIABLE: msgspec.json.encode(choice).decode(),
        ORIGIN_VARIABLE: _record(origin, folders),
        DISPLACED_VARIABLE: _record(origin, changes.keys() - folders),
    }
    env = {name: value for name, value in {**origin.env, **changes}.items() if value is not None}
    return structs.replace(origin, env=env)


def _host_changes(origin: Context, client: str, account: Account | None, sandbox: Sandbox | None) -> Changes:
    housing, variable = HOUSINGS[client], HOUSINGS[client].host.home_variable
    changes: Changes = {}
    lender = origin
    if account:
        changes = {**dict.fromkeys(housing.rival_variables), **housing.account_variables}
        changes[variable] = furnish_account(origin, account).env[variable]
        lender = structs.replace(origin, env={variable: str(account.folder(origin))})
    if sandbox and client in sandbox.tools:
        changes |= housing.lending_variables(lender)
        changes[variable] = furnish_sandbox(origin, sandbox, client, account).env[variable]
    return changes


def _record(origin: Context, names: set[str]) -> str:
    """Quoted, since a value need not be UTF-8."""
    before = {name: quote(os.fsencode(origin.env[name])) if name in origin.env else None for name in sorted(names)}
    return msgspec.json.encode(before).decode()
