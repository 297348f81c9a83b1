"""The chats that are being supervised. Each has a folder, through which it is asked to switch."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from orrery_engine.core.context import Context

KNOCK = signal.SIGUSR1


class Switch(Struct, frozen=True):
    account: str | None = None
    sandbox: str | None = None
    session: str | None = None  # None for a chat in which nothing has been said.

    def __str__(self) -> str:
        return f"account {self.account}" if self.account else f"sandbox {self.sandbox}"


class Chat(Struct, frozen=True):
    pid: int  # The supervisor's.
    born: float  # An id may be used again.
    host: str
    folder: str
    since: datetime
    session: str | None  # The conversation that the host was started with.
    sandbox: str

    def is_live(self) -> bool:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return abs(process.create_time() - self.born) < 2 and process.status() != psutil.STATUS_ZOMBIE
        return False


def folder_of(context: Context, pid: int) -> Path:
    return context.state / "chats" / str(pid)


@contextmanager
def announced(context: Context, chat: Chat) -> Iterator[None]:
    folder = context.private_folder("chats", str(chat.pid))
    try:
        (folder / "switch.json").unlink(missing_ok=True)  # A supervisor that was killed may have had this id.
        (folder / "chat.json").write_bytes(msgspec.json.encode(chat))
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def live_chats(context: Context) -> list[Chat]:
    chats = []
    for path in sorted(context.state.glob("chats/*/chat.json")):
        with suppress(OSError, ValueError):
            chats.append(msgspec.json.decode(path.read_bytes(), type=Chat))
    return [chat for chat in chats if chat.is_live()]


def send(context: Context, chat: Chat, switch: Switch) -> None:
    (folder_of(context, chat.pid) / "switch.json").write_bytes(msgspec.json.encode(switch))
    os.kill(chat.pid, KNOCK)


def received(context: Context) -> Switch | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode((folder_of(context, os.getpid()) / "switch.json").read_bytes(), type=Switch)
    return None
