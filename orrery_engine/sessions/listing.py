"""A project's conversations, read afresh from the ends of the hosts' logs. Nothing of them is stored."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise

from msgspec import Struct, structs

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import read_ledger
from orrery_engine.core.text import listed, plural, printable
from orrery_engine.evidence.survey import Survey
from orrery_engine.hosts.conversations import CONVERSATIONS

LONGEST_TITLE = 120
SHORTEST_PREFIX = 8
_ID = re.compile(r"\w[\w.-]*", re.ASCII)  # It goes on a command line.
_INDEX = re.compile(r"[0-9]{1,5}")


class Conversation(Struct, frozen=True):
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
    real = cache(os.path.realpath)
    known = set(read_ledger(context, "SELECT host, id FROM launches"))
    found: list[Conversation] = []
    for modified, host, log in sorted(_logs(context), reverse=True):
        header = CONVERSATIONS[host].header(log)
        if not header or (host, header.id) in known or not _ID.fullmatch(header.id) or "\0" in header.folder:
            continue
        known.add((host, header.id))
        if place is None or f"{real(header.folder)}/".startswith(os.path.join(place, "")):
            updated = datetime.fromtimestamp(modified, UTC)
            found.append(Conversation(len(found) + 1, header.id, host, header.folder, updated, log))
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


def _logs(context: Context) -> Iterator[tuple[float, str, str]]:
    for name, kind in CONVERSATIONS.items():
        for log in Survey.of_roots(kind.host, kind.roots(context)).logs:
            with suppress(OSError):
                if stat.S_ISREG((status := os.stat(log)).st_mode):  # Opening a pipe would wait for ever.
                    yield status.st_mtime, name, log
