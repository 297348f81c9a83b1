"""Reads the members' positions and counts them. Pure."""

import re
from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from orrery_engine.council.errands import Answer, Errand
from orrery_engine.runs.records import Record

LONGEST_CHOICE, LONGEST_REASON = 80, 300
_POSITION = re.compile(
    r"^[ \t#*_`+-]*position[ \t#]*(\d{1,3})[ \t*_`]*[:.)—–-][ \t*_`]*(.+)$", re.IGNORECASE | re.MULTILINE
)
_DECORATION = " \t\r*_`\"'“”.!"


class Outcome(StrEnum):
    AGREED = "agreed"
    MAJORITY = "majority"
    DISPUTED = "disputed"
    PENDING = "pending"


class Position(NamedTuple):
    choice: str
    reason: str

    @property
    def key(self) -> str:
        return " ".join(self.choice.casefold().split())


class Count(Record, frozen=True, kw_only=True):
    topic: str
    outcome: Outcome
    choice: str | None  # The one that carries.
    votes: dict[str, str]  # By member.


def positions_in(answer: Answer) -> dict[int, Position]:
    """By topic, from 0. The last line about a topic is its vote."""
    found = {}
    for number, rest in _POSITION.findall(answer.text):
        choice, _, reason = rest.partition("|")
        if 0 < len(choice := choice.strip(_DECORATION)) <= LONGEST_CHOICE:
            found[int(number) - 1] = Position(choice, reason.strip(" \t\r*_")[:LONGEST_REASON])
    return found


def reasoning_in(answer: Answer) -> str:
    return _POSITION.sub("", answer.text).strip()


def name_of(errand: Errand, seat: int) -> str:
    member = errand.members[seat]
    shared = sum(other.client == member.client for other in errand.members) > 1
    return f"{member.client} {member.model}" if shared else member.client


def standing_answers(errand: Errand, last_round: int) -> dict[int, Answer]:
    """Each member's latest, up to a round. One that has failed or was substituted has none."""
    answers = [answer for answer in errand.answers if answer.round <= last_round]
    out = {answer.member for answer in answers if not answer.counts}
    return {answer.member: answer for answer in sorted(answers, key=lambda a: a.round) if answer.member not in out}


def count(errand: Errand, last_round: int | None = None) -> list[Count]:
    number = errand.rounds if last_round is None else last_round
    positions = {seat: positions_in(answer) for seat, answer in sorted(standing_answers(errand, number).items())}
    seated = len(errand.members) - len({a.member for a in errand.answers if a.round <= number and not a.counts})
    counts = []
    for index, topic in enumerate(errand.topics):
        votes = {seat: held[index] for seat, held in positions.items() if index in held}
        key, most = next(iter(Counter(position.key for position in votes.values()).most_common(1)), ("", 0))
        if most >= 2 and 2 * most > seated:
            outcome = Outcome.AGREED if most == seated else Outcome.MAJORITY
        else:
            outcome = Outcome.DISPUTED if 2 <= len(votes) == seated else Outcome.PENDING
        carries = outcome in (Outcome.AGREED, Outcome.MAJORITY)
        choice = next(position.choice for position in votes.values() if position.key == key) if carries else None
        named = {name_of(errand, seat): position.choice for seat, position in votes.items()}
        counts.append(Count(topic=topic, outcome=outcome, choice=choice, votes=named))
    return counts
