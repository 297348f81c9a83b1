"""A person's request to switch a supervised chat. As a program, it is the hook behind the slash command."""

import sys
from collections.abc import Sequence
from pathlib import Path

import psutil
from msgspec import structs

from orrery_engine.accounts.choosing import within
from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError, OrreryError, explain
from orrery_engine.core.text import listed, printable
from orrery_engine.hosts.conversations import CONVERSATIONS
from orrery_engine.sessions import chats, listing, terminal
from orrery_engine.sessions.chats import Chat, Switch


def switch_in(words: Sequence[str]) -> Switch:
    match words:
        case ["sandbox", *name] if name:
            return Switch(sandbox=" ".join(name))
        case [first, *_] if first not in ("", "sandbox"):
            return Switch(account=" ".join(words))
    raise BadArgumentError("Name an account, or `sandbox NAME`.", "`orrery account list` shows the accounts.")


def ask_from_terminal(context: Context, switch: Switch, place: str, pid: int | None, choice: str | None) -> Switch:
    """A model's commands run below its host, and mostly without a terminal."""
    context.refuse_launched_worker()
    live = chats.live_chats(context)
    if _enclosing(live) or not terminal.is_present():
        raise OrreryError("Only a person can switch a chat.", "Type /orrery:phantom in it, or use another terminal.")
    fitting = [chat for chat in live if (chat.pid == pid if pid else Path(chat.folder).is_relative_to(place))]
    if not fitting:
        raise OrreryError("No such chat is being supervised here.", "Start one with `orrery run` or `orrery resume`.")
    if len(fitting) > 1:
        names = listed([f"{chat.pid} ({chat.host}, since {chat.since.astimezone():%H:%M})" for chat in fitting])
        raise OrreryError(f"Several chats are being supervised here: {names}.", "Name one with --chat.")
    [chat] = fitting
    return _ask(context, chat, structs.replace(switch, session=_conversation_of(context, chat, choice)))


def _conversation_of(context: Context, chat: Chat, choice: str | None) -> str | None:
    """From outside, only the logs that have grown tell which it is."""
    found = listing.conversations(within(context, sandbox=chat.sandbox), str(context.workspace(Path(chat.folder))))
    if choice:
        return listing.choose(context, [each for each in found if each.host == chat.host], choice).id
    active = [each.id for each in found if each.host == chat.host and each.updated >= chat.since]
    if len(active) > 1:
        raise OrreryError(f"That chat could be any of {listed(active, 3)}.", "Name it with --session ID.")
    return active[0] if active else chat.session


def _enclosing(live: list[Chat]) -> Chat | None:
    return next((chat for above in psutil.Process().parents() for chat in live if chat.pid == above.pid), None)


def _ask(context: Context, chat: Chat, switch: Switch) -> Switch:
    within(context, chat.host, switch.account, switch.sandbox)  # A wrong name leaves the chat alone.
    chats.send(context, chat, switch)
    return switch


def answer_hook(context: Context, host: str, payload: bytes) -> str:
    kind = CONVERSATIONS[host]
    try:
        chat, call = _enclosing(chats.live_chats(context)), kind.slash_call(payload)
        if chat is None or call is None:
            raise OrreryError("This chat cannot be switched from here.", "Quit, and use `orrery resume -a ACCOUNT`.")
        message = f"Switching to {_ask(context, chat, structs.replace(switch_in(call.words), session=call.session))}."
    except (OrreryError, OSError, ValueError) as error:
        message = explain(error)
    return kind.hook_answer(printable(message))


if __name__ == "__main__":
    print(answer_hook(Context.of_process(), sys.argv[1], sys.stdin.buffer.read()))
