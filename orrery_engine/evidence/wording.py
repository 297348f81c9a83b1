"""The words and signs in which the command and the dashboard both state a proof."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from orrery_engine.core.bodies import body_of
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Evidence
from orrery_engine.core.text import plural, printable, short_count, short_duration
from orrery_engine.evidence.lanes import Lane
from orrery_engine.evidence.proof import Proof, Status, Verdict


class Tone(StrEnum):
    GOOD = "good"
    BAD = "bad"
    WARNING = "warning"
    LIVE = "live"
    QUIET = "quiet"


class Mark(NamedTuple):
    """A state, told by a sign and a word as well as by colour."""

    sign: str
    word: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.sign} {self.word}"


WORKING = Mark("●", "working", Tone.LIVE)
STATUS_MARKS = {
    Status.PROVEN: Mark("✓", "proven", Tone.GOOD),
    Status.MISMATCH: Mark("✗", "mismatch", Tone.BAD),
    Status.UNOBSERVABLE: Mark("?", "unobservable", Tone.WARNING),
    Status.INCOMPLETE: Mark("◌", "incomplete", Tone.WARNING),
    Status.UNPINNED: Mark("○", "unpinned", Tone.QUIET),
}
VERDICT_MARKS = {
    Verdict.SHIP: Mark("✓", "ship", Tone.GOOD),
    Verdict.FIX_FIRST: Mark("▲", "fix-first", Tone.WARNING),
    Verdict.RETHINK: Mark("■", "rethink", Tone.BAD),
}
EVIDENCE_MEANS = {
    Evidence.SERVER_REPORTED: "The log holds the name that the server answered with.",
    Evidence.HOST_RECORDED: "The log holds what the host asked for, not what the server answered with.",
}


def mark_of(lane: Lane, now: datetime) -> Mark:
    if lane.status is Status.INCOMPLETE and lane.is_working(now):
        return WORKING
    if lane.status is Status.PROVEN and lane.verdict:
        return VERDICT_MARKS[lane.verdict]
    return STATUS_MARKS[lane.status]


def who(role: str | None) -> str:
    body = body_of(role)
    return body.title() if body else printable(role or "no role")


def routing(model: str | None, effort: str | None) -> str:
    return printable(" · ".join(filter(None, (model, effort))))


def whereabouts(account: str | None, sandbox: str | None = None) -> str:
    """To follow a host's name or a launch."""
    return f", under the account {account}" * bool(account) + f", in the sandbox {sandbox}" * bool(sandbox)


def headline(lane: Lane, now: datetime, *, brief: bool = False) -> str:
    """What is wrong, or else what ran."""
    if brief and lane.observed:
        return printable(f"{'effort' if lane.field == 'effort' else 'ran'} {lane.observed}, not {lane.pinned}")
    if lane.reason and lane.status is not Status.UNPINNED and mark_of(lane, now) is not WORKING:
        return printable(lane.reason)
    return routing(lane.model, lane.effort)


def when(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return "–"
    local, today = moment.astimezone(), now.astimezone()
    if local.date() == today.date():
        return f"{local:%H:%M}"
    return f"{local:%b %d}" if (today - local).days < 330 else f"{local:%Y}"


class Comparison(NamedTuple):
    field: str
    pinned: str
    observed: str
    holds: bool | None  # None where nothing was checked.


def comparisons(proof: Proof, worker: Observation) -> list[Comparison]:
    """Pinned beside observed. Where turns differ, the value shown is the first that broke the pin."""
    broken = {reason.field: reason for reason in reversed(proof.reasons) if reason.agent is None}
    latest = worker.turns[-1] if worker.turns else None
    effort = latest and ((latest.effort or "none") if worker.effort_logged else "not logged")
    rows = []
    for field, pinned, seen, reason in (
        ("role", proof.pin.role, worker.role, broken.get("role")),
        (
            "model",
            proof.pin.model,
            latest and (latest.served or latest.model),
            broken.get("model") or broken.get("served"),
        ),
        ("effort", proof.pin.effort, effort, broken.get("effort")),
    ):
        if reason and reason.status is Status.MISMATCH:
            seen = reason.observed or "none"
        holds = None if pinned is None or not seen else reason is None
        rows.append(Comparison(field, printable(pinned or "–"), printable(seen or "–"), holds))
    return rows


def turn_strip(proof: Proof, worker: Observation, cells: int) -> list[bool | None]:
    """Whether each turn held the pin. When turns must share a cell, one that did not marks it."""
    total = worker.turn_count
    width = min(total, max(1, cells))
    strip: list[bool | None] = [None] * width
    first = 0
    for turns, holds in zip(worker.turns, proof.matches, strict=True):
        for cell in range(first * width // total, (first + turns.count - 1) * width // total + 1):
            strip[cell] = False if strip[cell] is False else holds
        first += turns.count
    return strip


CHECK_MARKS = {
    True: Mark("✓", "held", Tone.GOOD),
    False: Mark("✗", "broken", Tone.BAD),
    None: Mark("·", "not checked", Tone.QUIET),
}


def particulars(proof: Proof, worker: Observation) -> list[tuple[str, str]]:
    """What else the log shows, as labels and values."""

    def files(targets: tuple[str, ...]) -> str:
        shown = [target.removeprefix(f"{worker.workspace}/") for target in targets[:20]]
        return ", ".join(shown) + (f" and {len(targets) - 20} more" if len(targets) > 20 else "")

    tokens = worker.tokens
    spent = f"{short_count(tokens.input)} in · {short_count(tokens.cached)} cached · {short_count(tokens.output)} out"
    calls = sorted(worker.tool_calls.items(), key=lambda call: -call[1])
    unseen = plural(worker.unconfined_commands, "command") + " ran unconfined; a log does not show all that one changes"
    entries = [
        ("limits", " → ".join(dict.fromkeys(turns.limits for turns in worker.turns if turns.limits))),
        ("usage", f"{spent} · {short_duration(worker.seconds)}"),
        ("tools", ", ".join(f"{tool} ×{count}" for tool, count in calls[:12])),
        ("wrote", files(worker.writes)),
        ("refused", files(worker.refused_writes)),
        ("shell", unseen if proof.review and worker.unconfined_commands else ""),
        ("handed to", ", ".join(f"{agent.role or 'agent'} {agent.id}" for agent in proof.handed_to[:12])),
    ]
    return [(label, printable(value)) for label, value in entries if value]
