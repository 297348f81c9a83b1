"""Accounts and sandboxes as they are shown. A variable's value may be a secret, so none is in here."""

import shlex

from msgspec import Struct

from orrery_engine.accounts import store
from orrery_engine.accounts.choosing import current
from orrery_engine.accounts.store import ORIGIN, Account, Sandbox, Sharing
from orrery_engine.core.context import Context
from orrery_engine.hosts.accounts import HOUSINGS


class AccountRow(Struct):
    client: str
    name: str
    current: bool
    folder: str
    caveat: str | None

    def command(self) -> str:
        return f"orrery account use {shlex.quote(self.name)} --client {self.client}"

    def facts(self, context: Context) -> list[tuple[str, str]]:
        shares = "Conversations, roles, skills, hooks and settings, with origin. The login is its own."
        return [
            ("host", HOUSINGS[self.client].host.title),
            ("folder", context.abbreviate(self.folder)),
            ("shares", "This is your own folder. Every account follows it." if self.name == ORIGIN else shares),
            *([("mind", self.caveat)] if self.caveat else []),
        ]


class SandboxRow(Struct):
    name: str
    current: bool
    folder: str
    tools: list[str]
    sessions: Sharing
    memory: Sharing
    variables: list[str]

    def command(self) -> str:
        return f"orrery enter {shlex.quote(self.name)}"

    def summary(self) -> str:
        return f"{self.sessions} sessions, {self.memory} memory"

    def facts(self, context: Context) -> list[tuple[str, str]]:
        return [
            ("tools", ", ".join(self.tools) or "none"),
            ("sessions", self.sessions),
            ("memory", self.memory),
            ("variables", ", ".join(self.variables) or "none"),
            ("folder", context.abbreviate(self.folder)),
        ]


def accounts(context: Context, client: str | None = None) -> list[AccountRow]:
    """Each host's origin, then its others."""
    stored = sorted(store.read(context).accounts, key=lambda account: account.name)
    return [
        account_row(context, host, account)
        for host in ([client] if client else HOUSINGS)
        for account in (None, *(each for each in stored if each.client == host))
    ]


def account_row(context: Context, client: str, account: Account | None) -> AccountRow:
    housing, origin, name = HOUSINGS[client], context.at_origin(), account.name if account else ORIGIN
    inside = housing.at(origin, account.folder(context)) if account else origin
    caveat = housing.caveat(inside) if account else None
    return AccountRow(client, name, current(context).accounts[client] == name, str(housing.host.home(inside)), caveat)


def sandboxes(context: Context) -> list[SandboxRow]:
    return [sandbox_row(context, each) for each in sorted(store.read(context).sandboxes, key=lambda each: each.name)]


def sandbox_row(context: Context, sandbox: Sandbox) -> SandboxRow:
    here, folder = current(context).sandbox == sandbox.name, str(sandbox.folder(context))
    return SandboxRow(sandbox.name, here, folder, sandbox.tools, sandbox.sessions, sandbox.memory, sorted(sandbox.env))
