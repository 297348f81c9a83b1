"""Keeps a host's chat in this terminal, and starts it again when its person asks for another account."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from queue import SimpleQueue

import psutil

from orrery_engine.accounts.choosing import current, within
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.conversation import Conversations
from orrery_engine.hosts.slash_commands import typed_name
from orrery_engine.sessions import chats, listing, terminal
from orrery_engine.sessions.chats import Chat, Switch

REFUSAL_SECONDS = 30
HOOK_SECONDS = 0.5  # For the host to hear its hook's answer, and write its log.
GRACE_SECONDS = 5
_ENDING = (signal.SIGTERM, signal.SIGHUP)
_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)  # The terminal sends them to the host too.
_BY_SIGNAL = 128

Tell = Callable[[str, bool], None]  # A message, and whether it must be read before the host covers it.


class Supervisor:
    def __init__(self, kind: Conversations, program: str, tell: Tell) -> None:
        self._kind, self._program, self._tell = kind, program, tell
        self._signals: SimpleQueue[int] = SimpleQueue()

    def run(self, context: Context, arguments: Sequence[str], session: str | None = None) -> int:
        """Gives the exit code, as a shell would."""
        lasting = self._kind.lasting(arguments)
        previous: Context | None = None
        while True:
            started = context.now()
            outcome = self._host_once(context, arguments, session)
            if isinstance(outcome, Switch):
                session, previous = outcome.session, None
                try:
                    context, previous = within(context, self._kind.host.name, outcome.account, outcome.sandbox), context
                    self._tell(f"Going on under {outcome}.", False)
                except OrreryError as error:
                    self._tell(f"{error} The conversation goes on where it was.", True)
            elif previous and 0 < outcome < _BY_SIGNAL and _never_began(context, session, started):
                refusal = f"{self._kind.host.title} did not take the conversation there (exit {outcome})."
                self._tell(f"{refusal} Its message is above. Returning to where it was before.", True)
                context, previous = previous, None
            else:
                return outcome
            arguments = [*(self._kind.resuming(session) if session else ()), *lasting]

    def _host_once(self, context: Context, arguments: Sequence[str], session: str | None) -> int | Switch:
        name, me = self._kind.host.name, psutil.Process()
        chat = Chat(me.pid, me.create_time(), name, str(context.cwd), context.now(), session, current(context).sandbox)
        hook = [sys.executable, "-P", "-m", "orrery_engine.sessions.phantom", name]
        folder = context.private_folder("supervisor", name)  # It stays: a host may name it in its hint for resuming.
        command = [self._program, *self._kind.supervised(arguments, typed_name("phantom"), hook, folder)]
        heard = (chats.KNOCK, signal.SIGCHLD, *_ENDING, *_FROM_KEYS)
        handlers = {each: signal.signal(each, lambda number, _: self._signals.put(number)) for each in heard}
        try:
            with chats.announced(context, chat), terminal.restored():
                return self._watch(context, subprocess.Popen(command, env=context.child_env(), cwd=context.cwd))
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)

    def _watch(self, context: Context, host: subprocess.Popen[bytes]) -> int | Switch:
        while (code := host.poll()) is None:
            heard = self._signals.get()
            if heard in _ENDING:
                _end(host)
                return _BY_SIGNAL + heard
            if heard == chats.KNOCK and (switch := chats.received(context)):
                time.sleep(HOOK_SECONDS)
                _end(host)
                return switch
            if heard == signal.SIGCHLD and psutil.Process(host.pid).status() == psutil.STATUS_STOPPED:
                os.kill(0, signal.SIGTSTP)  # It suspended itself alone, and the shell waits for this process.
        return code if code >= 0 else _BY_SIGNAL - code


def _never_began(context: Context, session: str | None, started: datetime) -> bool:
    """A refusal may come late, after a login or a question of trust, and a quick one may still touch the log."""
    if (context.now() - started).total_seconds() < REFUSAL_SECONDS:
        return True
    active = (each.id for each in listing.conversations(context, None) if each.updated >= started)
    return session is not None and session not in active


def _end(host: subprocess.Popen[bytes]) -> None:
    """With the helpers that share its terminal, since it may be a mere wrapper. Detached jobs go on."""
    family = [psutil.Process(host.pid)]
    for helper in family[0].children(recursive=True):
        with suppress(OSError):
            family += [helper] * (os.getpgid(helper.pid) == os.getpgrp())
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                stop(process)
        family = psutil.wait_procs(family, GRACE_SECONDS)[1]
    host.poll()
