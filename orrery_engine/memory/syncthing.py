"""The private Syncthing: its program, its home and its API."""

import fcntl
import json
import os
import re
import secrets
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from orrery_engine.core import files
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.files import replace_file
from orrery_engine.memory.configuration import Api, render
from orrery_engine.memory.notes import user_name
from orrery_engine.memory.settings import Settings, shared_store

INSTALL_HINT = "Install it with `sudo apt install syncthing` or `brew install syncthing`, or from syncthing.net."
_ONLY_MARKDOWN = b"!/*.md\n*\n"


def home(context: Context) -> Path:
    return context.state / "sync"


def program(context: Context) -> str | None:
    return context.find_program("syncthing")


def command(context: Context, verb: str, *flags: str) -> list[str]:
    if (path := program(context)) is None:
        raise OrreryError("Sync needs Syncthing, which is not on PATH.", INSTALL_HINT)
    return [path, verb, f"--home={home(context)}", *flags]


def environment(context: Context) -> dict[str, str]:
    """None of the user's: ST* variables and proxies would override the configuration."""
    return {"HOME": str(home(context)), "PATH": os.defpath, "STNODEFAULTFOLDER": "1", "STNOUPGRADE": "1"}


def configure(context: Context, settings: Settings) -> None:
    """Only while it is not running."""
    folder, store = context.private_folder("sync"), shared_store(context, settings)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        api = Api(probe.getsockname()[1], secrets.token_hex())
    for project, _ in settings.teams:
        if (store / project.folder).is_dir():
            replace_file(store / project.folder / ".stignore", _ONLY_MARKDOWN)
    files.save(folder / "api.json", api)
    replace_file(folder / "config.xml", render(settings, store, api, user_name(context, context.home)))


def ensure_device(context: Context, settings: Settings) -> None:
    """Makes this machine's keys if it has none. Ours is the only configuration that they are ever seen with."""
    generate = command(context, "generate")
    if settings.device and (home(context) / "key.pem").exists():
        return
    settings.device = ""
    configure(context, settings)
    done = subprocess.run(generate, env=environment(context), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if not (found := re.search(r"(?:[A-Z2-7]{7}-){7}[A-Z2-7]{7}", done.stdout + done.stderr)):
        said = (done.stdout + done.stderr).strip()[-200:]
        raise OrreryError(f"Syncthing made no keys: {said}", "Sync needs Syncthing 1.19 or later.")
    settings.device = found[0]


def is_running(context: Context) -> bool:
    """The daemon and Syncthing both hold this lock, so it tells the truth after either is killed."""
    try:
        with (home(context) / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (FileNotFoundError, BlockingIOError) as error:
        return isinstance(error, BlockingIOError)
    return False


def ask(context: Context, path: str, method: str = "GET") -> Any:
    """None if it does not answer."""
    if not is_running(context):
        return None
    api = files.load(home(context) / "api.json", Api)
    try:
        with closing(HTTPConnection("127.0.0.1", api.port, timeout=5)) as connection:
            connection.request(method, f"/rest/{path}", headers={"X-API-Key": api.key})
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else None
    except (OSError, HTTPException, ValueError):
        return None
