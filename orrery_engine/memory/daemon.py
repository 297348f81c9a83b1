"""Runs the private Syncthing, and starts it afresh whenever a team or the network settings change."""

import fcntl
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.memory import settings as stored
from orrery_engine.memory import syncthing
from orrery_engine.memory.addresses import checked_address
from orrery_engine.memory.projects import require_allowed
from orrery_engine.memory.settings import Settings

PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.5
_WANTS_RESTART = 3  # Syncthing's exit status, as after the machine has slept.


def prepare(context: Context, network: Mapping[str, str | bool]) -> None:
    """Remembers these fields of the network settings."""
    require_allowed(context)
    for kind, value in network.items():
        if isinstance(value, str):
            checked_address(value, kind)
    with stored.changing(context) as settings:
        settings.network = structs.replace(settings.network, **network)
        syncthing.ensure_device(context, settings)


def serve(context: Context) -> None:
    """Until Syncthing is told to stop, or this process is interrupted."""
    folder = context.private_folder("sync")
    command = syncthing.command(context, "serve", "--no-browser", "--no-restart")
    with (folder / "lock").open("a") as lock:
        while True:
            with stored.changing(context) as settings:  # So that the storage does not move just now.
                if not _take(lock.fileno()):
                    raise OrreryError("Sync is running already.", "See `orrery sync status`.")
                syncthing.configure(context, settings)
            env, held = syncthing.environment(context), [lock.fileno()]
            with (
                (folder / "log").open("wb") as log,
                subprocess.Popen(
                    command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=held
                ) as process,
            ):
                try:
                    while process.poll() is None and _synced(stored.load(context)) == _synced(settings):
                        time.sleep(_POLL_SECONDS)
                    if process.returncode not in (None, 0, _WANTS_RESTART):
                        raise _failure(context)
                    if process.returncode == 0:
                        return
                finally:
                    process.terminate()
                    process.wait()  # After an interrupt, Popen itself would not.


def start(context: Context) -> None:
    """In the background. Returns when it answers."""
    if syncthing.is_running(context):
        return
    with (context.private_folder("sync") / "log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "orrery_engine", "sync", "daemon"],
            env=context.child_env(),
            cwd=syncthing.home(context),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    deadline = time.monotonic() + PATIENCE_SECONDS
    while syncthing.ask(context, "system/ping") is None:
        if process.poll() is not None or time.monotonic() > deadline:
            process.terminate()
            raise _failure(context)
        time.sleep(0.05)


def stop(context: Context) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while syncthing.is_running(context):
        if time.monotonic() > deadline:
            raise OrreryError("Sync does not stop.", "End the process `orrery sync daemon`.")
        syncthing.ask(context, "system/shutdown", "POST")
        time.sleep(0.1)


def _take(lock: int) -> bool:
    for _ in range(10):  # Someone who asks whether sync runs holds it for a moment.
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.02)
    return False


def _synced(settings: Settings) -> object:
    return settings.network, [(project.folder, team) for project, team in settings.teams]


def _failure(context: Context) -> OrreryError:
    return OrreryError("Syncthing ended with an error.", f"See why in {syncthing.home(context) / 'log'}.")
