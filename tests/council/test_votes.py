from datetime import UTC, datetime

import pytest

from orrery_engine.council import votes
from orrery_engine.council.errands import Answer, Errand, Kind, Member
from orrery_engine.evidence.proof import Status


def council(*rounds, topics=("Which?",), **more):
    """Each round has a text for each member; None is a failure, and ... no answer yet."""
    answers = [
        Answer(member=seat, round=number, status=Status.PROVEN, text=text or "", fault=None if text else "failed: 429")
        for number, texts in enumerate(rounds, 1)
        for seat, text in enumerate(texts)
        if text is not ...
    ]
    pins = {"codex": "gpt-5.6-sol", "claude-code": "claude-opus-5-6", "gemini": "gemini-2.5-pro", "github-copilot": "m"}
    members = [Member(client=client, model=model) for client, model in pins.items()][: len(rounds[0])]
    facts = {
        "id": "c1",
        "workspace": "/w",
        "title": "; ".join(topics),
        "created": datetime(2027, 1, 2, 14, tzinfo=UTC),
    } | more
    return Errand(kind=Kind.COUNCIL, members=members, topics=list(topics), rounds=len(rounds), answers=answers, **facts)


A, B, C = (f"POSITION 1: {choice} | Why." for choice in ("C++", "C#", "Go"))


@pytest.mark.parametrize(
    ("rounds", "outcome"),
    [
        ([(A, A, A)], "agreed"),
        ([(A, A, B)], "majority"),
        ([(A, B, C)], "disputed"),
        ([(A, A, B, B)], "disputed"),
        ([(A, A, "No idea.")], "majority"),
        ([(A, B, ...)], "pending"),
        ([(A, None)], "pending"),
        ([(A, A, None)], "agreed"),
        ([(A, B, A), (A, B, None)], "disputed"),
        ([(A, B), (A, A)], "agreed"),
        ([(A, "- **Position 1:** `c++`. | Mine.")], "agreed"),
        ([(A, f"> {A}\n{B}")], "disputed"),
    ],
)
def test_votes_are_counted(rounds, outcome):
    assert [each.outcome for each in votes.count(council(*rounds))] == [outcome]
