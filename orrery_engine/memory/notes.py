"""Reading and writing a project's memory."""

from pathlib import Path

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.core.files import replace_file
from orrery_engine.core.text import is_utf8, plural
from orrery_engine.memory import entries, projects, tokens
from orrery_engine.memory.document import document, section
from orrery_engine.memory.entries import LONGEST_ENTRY, Entry
from orrery_engine.memory.marks import digest, git
from orrery_engine.memory.projects import Found
from orrery_engine.memory.settings import Project

LONGEST_READ = 40_000  # Characters.
MOST_READ = 200
MANY = 20


class Memory(Struct, frozen=True):
    found: Found
    current: list[Entry]  # The newest first.
    superseded: list[Entry]
    skipped: list[str]
    stamp: int | None

    def is_outdated(self) -> bool:
        """Cheap enough to poll. It misses only a file that is edited in place."""
        return _stamp(self.found) != self.stamp


class Reading(Struct, frozen=True, rename="camel"):
    memory: str
    shown: int
    omitted: int
    token: str | None
    should_consolidate: bool


def load(context: Context, workspace: Path) -> Memory:
    found = projects.find(context, workspace)
    stamp = _stamp(found)
    scans = [entries.scan(found.store / project.folder, _key(found, project)) for project in found.projects]
    # Copies count once, and a sealed one wins.
    unique = {entry.id: entry for scanned, _ in scans for entry in sorted(scanned, key=lambda entry: entry.own)}
    everything = sorted(unique.values(), key=lambda entry: (entry.written, entry.id), reverse=True)
    gone = {earlier for entry in everything for earlier in entry.supersedes}
    current, superseded = ([entry for entry in everything if (entry.id in gone) is old] for old in (False, True))
    return Memory(found, current, superseded, sorted(name for _, skipped in scans for name in skipped), stamp)


def read(context: Context, memory: Memory) -> Reading:
    """As much as fits. The user's own come first, so that nobody can crowd them out."""
    shown: list[Entry] = []
    room = LONGEST_READ - 500  # The rest is for the title and the framing.
    for entry in sorted(memory.current, key=lambda entry: not entry.own)[:MOST_READ]:
        if (size := len(section(entry)) + 2) <= room:
            shown.append(entry)
            room -= size
    omitted = len(memory.current) - len(shown)
    token = tokens.issue(context, _scope(memory.found), shown) if shown else None
    is_crowded = token is not None and len(shown) > 1 and (len(shown) >= MANY or omitted > 0)
    return Reading(document(memory.found.project.name, shown), len(shown), omitted, token, is_crowded)


def write(context: Context, workspace: Path, text: str, *, via: str = "", token: str | None = None) -> Entry:
    """With a read's token, the entry supersedes those that the read showed."""
    text, author = _checked(text), user_name(context, workspace)
    with projects.changing(context, workspace) as found:
        shown = tokens.Shown() if token is None else tokens.redeem(context, _scope(found), token)
        entry = entries.make(author, via, context.now(), text, shown.ids)
        # A summary of what others wrote must not become the user's own word.
        entry.own = shown.all_own
        key = _key(found, found.project) if entry.own else None
        replace_file(found.folder / entries.file_name(entry), entries.encode(entry, key))
    return entry


def holding(memory: Memory, words: str) -> Entry:
    """The one entry that has these words in it, or this id. One that was replaced is meant only if no other fits."""
    if not words.strip():
        raise BadArgumentError("The words are empty.", "Give some that only this entry holds.")
    current, replaced = (
        [entry for entry in group if words == entry.id or words.casefold() in entry.text.casefold()]
        for group in (memory.current, memory.superseded)
    )
    fitting = current or replaced
    if len(fitting) != 1:
        cause = f"{plural(len(fitting), 'entry holds', 'entries hold')} {words!r}."
        raise OrreryError(cause, "Give words that only one has, or its id from `orrery memory export --json`.")
    return fitting[0]


def forgetting_question(memory: Memory, entry: Entry) -> str:
    return f"Delete this entry{' for the whole team' * bool(memory.found.project.team)}? {what_returns(entry)}".strip()


def what_returns(entry: Entry) -> str:
    return f"What it replaced will count again: {plural(len(entry.supersedes), 'entry', 'entries')}." * bool(
        entry.supersedes
    )


def forget(context: Context, workspace: Path, entry: Entry) -> None:
    """Only on a person's word."""
    with projects.changing(context, workspace) as found:
        for project in found.projects:
            entries.delete(found.store / project.folder, entry.id)


def user_name(context: Context, workspace: Path) -> str:
    names = (git(context, workspace, "config", "user.name"), context.env.get("USER", ""), context.home.name)
    return next(filter(None, map(entries.plain_name, names)), "unknown")


def _checked(text: str) -> str:
    if len(text) > LONGEST_ENTRY:
        raise BadArgumentError(f"An entry holds at most {LONGEST_ENTRY:,} characters.", "Shorten it, or split it.")
    if "\0" in text or not is_utf8(text):
        raise BadArgumentError("The entry is not plain text.", "Give it as UTF-8.")
    if not (text := entries.tidy(text)):
        raise BadArgumentError("The entry is empty.", "Say what to remember.")
    return text


def _key(found: Found, project: Project) -> str:
    """One for each project, so that an entry cannot be carried into another as the user's own."""
    return found.settings.seal_key + project.id


def _scope(found: Found) -> str:
    return digest(str(found.folder))


def _stamp(found: Found) -> int | None:
    try:
        return found.folder.stat().st_mtime_ns
    except OSError:
        return None
