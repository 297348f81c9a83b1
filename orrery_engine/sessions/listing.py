"""A project's conversations, with titles that are read afresh from the ends of the hosts' logs."""

import os
import re
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise

from msgspec import Struct, structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import read_ledger
from orrery_engine.core.text import listed, plural, printable
from orrery_engine.hosts.conversations import CONVERSATIONS
from orrery_engine.sessions.headers import chat_logs

LONGEST_TITLE = 120
SHORTEST_PREFIX = 8
_INDEX = re.compile(r"[0-9]{1,5}")


class Conversation(Struct, frozen=True, gc=False):
    index: int  # 1 is the one that was active last.
    id: str
    host: str
    folder: str
    updated: datetime
    log: str
    title: str = ""

    @property
    def host_title(self) -> str:
        return CONVERSATIONS[self.host].host.title


def conversations(context: Context, place: str | None) -> list[Conversation]:
    """Those begun in `place` or below it, or with None anywhere. They have no titles yet."""
    is_here = cache(lambda folder: place is None or f"{os.path.realpath(folder)}/".startswith(os.path.join(place, "")))
    known = set(read_ledger(context, "SELECT host, id FROM launches"))
    found: list[Conversation] = []
    for modified, host, log, (session, folder) in sorted(chat_logs(context), reverse=True):
        if (host, session) not in known:
            known.add((host, session))
            if is_here(folder):
                updated = datetime.fromtimestamp(modified, UTC)
                found.append(Conversation(len(found) + 1, session, host, folder, updated, log))
    return found


def titled(found: list[Conversation]) -> list[Conversation]:
    titles = (" ".join(CONVERSATIONS[each.host].title(each.log)[: 4 * LONGEST_TITLE].split()) for each in found)
    return [structs.replace(each, title=printable(next(titles)[:LONGEST_TITLE])) for each in found]


def short_ids(found: list[Conversation]) -> dict[str, str]:
    """Prefixes that tell them apart: ids that start with a timestamp share many characters."""
    ids = sorted(each.id for each in found)
    shared = [0, *(len(os.path.commonprefix(pair)) for pair in pairwise(ids)), 0]  # noqa: RUF071 (They are not paths.)
    return {each: each[: max(SHORTEST_PREFIX, shared[n] + 1, shared[n + 1] + 1)] for n, each in enumerate(ids)}


def choose(context: Context, found: list[Conversation], choice: str) -> Conversation:
    """By index or by the start of an id. An id may also be another project's."""
    if _INDEX.fullmatch(choice):
        if 1 <= int(choice) <= len(found):
            return found[int(choice) - 1]
        cause = f"There is no number {choice} among {plural(len(found), 'conversation')}."
        raise OrreryError(cause, "`orrery sessions` lists them.")
    fitting = _starting_with(choice, found) or _starting_with(choice, conversations(context, None))
    if not fitting:
        raise OrreryError(f"No conversation's id starts with {choice!r}.", "`orrery sessions` lists them.")
    if len(fitting) > 1:
        raise OrreryError(f"{choice!r} fits {listed([each.id for each in fitting], 3)}.", "Give more of the id.")
    return fitting[0]


def _starting_with(prefix: str, found: list[Conversation]) -> list[Conversation]:
    return [each for each in found if prefix and each.id.startswith(prefix)]
