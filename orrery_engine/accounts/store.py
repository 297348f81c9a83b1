"""The record of accounts and sandboxes: one private file, replaced whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct

from orrery_engine.core import files
from orrery_engine.core.context import ACCOUNTS, ISOLATED, SANDBOXES, Context
from orrery_engine.core.errors import OrreryError

ORIGIN = "origin"
Sharing = Literal["shared", "isolated"]


class Account(Struct):
    id: str  # Names its folder, so that a name is never a path.
    client: str
    name: str

    def folder(self, context: Context) -> Path:
        return context.state / ACCOUNTS / self.client / self.id


class Sandbox(Struct):
    id: str
    name: str
    tools: list[str] = []  # The hosts that have a config folder in it.
    sessions: Sharing = "shared"
    memory: Sharing = "shared"
    env: dict[str, str] = {}

    def folder(self, context: Context) -> Path:
        return context.state / SANDBOXES / self.id

    def tool_folder(self, context: Context, client: str, account: Account | None = None) -> Path:
        return self.folder(context) / client / (account.id if account else ORIGIN)

    def conversations(self, context: Context) -> Path:
        return context.state / ISOLATED / self.id


class Register(files.Versioned):
    accounts: list[Account] = []
    sandboxes: list[Sandbox] = []

    def named(self, name: str, client: str | None = None) -> list[Account]:
        found = [each for each in self.accounts if each.name == name and client in (None, each.client)]
        if not found:
            cause = f"No {f'{client} ' if client else ''}account is named {name!r}."
            raise OrreryError(cause, "See `orrery account list`, or make it with `orrery account add`.")
        return found

    def sandbox(self, name: str) -> Sandbox:
        for sandbox in self.sandboxes:
            if sandbox.name == name:
                return sandbox
        next_step = "See `orrery sandbox list`. If this shell is still in it, run `orrery exit`."
        raise OrreryError(f"No sandbox is named {name!r}.", next_step)


def read(context: Context) -> Register:
    return files.load(_path(context), Register)


@contextmanager
def changing(context: Context) -> Iterator[Register]:
    from filelock import FileLock

    with FileLock(context.private_folder(ACCOUNTS) / "register.lock", mode=0o600):
        register = read(context)
        yield register
        files.save(_path(context), register)


def _path(context: Context) -> Path:
    return context.state / ACCOUNTS / "register.json"
