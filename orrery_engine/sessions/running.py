"""Runs a command, or resumes a conversation, under an account and in a sandbox."""

import os
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.conversations import CONVERSATIONS, host_run_by
from orrery_engine.sessions import terminal

if TYPE_CHECKING:
    from orrery_engine.sessions.listing import Conversation
    from orrery_engine.sessions.supervising import Tell


def run(context: Context, command: Sequence[str], tell: "Tell | None", session: str | None = None) -> int:
    """With `tell`, a host's chat is supervised. Any other command takes this process's place."""
    name, *arguments = command
    program = shutil.which(name, path=context.env.get("PATH", os.defpath))
    if program is None:
        raise OrreryError(f"There is no program named {name!r} to run.", "Install it, or give its path.")
    program = os.path.abspath(program)
    if tell and (kind := host_run_by(name)) and kind.opens_chat(arguments) and terminal.is_present():
        from orrery_engine.sessions.supervising import Supervisor

        return Supervisor(kind, program, tell).run(context, arguments, session)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.chdir(context.cwd)
    return os.execve(program, [program, *arguments], context.env)


def resume(context: Context, conversation: "Conversation", options: Sequence[str], tell: "Tell | None") -> int:
    """In the folder where it began."""
    kind, folder = CONVERSATIONS[conversation.host], conversation.folder
    if not os.path.isdir(folder):
        raise OrreryError(f"That conversation was held in {folder}, which is gone.", "Put the folder back first.")
    there = structs.replace(context, cwd=Path(folder), env={**context.env, "PWD": folder})
    return run(there, [kind.host.program, *kind.resuming(conversation.id), *options], tell, conversation.id)
