"""The running totals that every log reader keeps for an agent."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct, structs

from orrery_engine.core.observation import Ending, Observation, Tokens, Turns

MOST_WRITES_KEPT = 1000
LONGEST_ERROR = 500

Routing = tuple[str | None, str | None, str | None, str | None]  # model, served, effort, limits


class Tally(Struct):
    role: str | None = None
    workspace: str | None = None
    started: datetime | None = None
    updated: datetime | None = None
    earlier_turns: list[Turns] = []
    routing: Routing | None = None
    turns_on_routing: int = 0
    follow_ups: int = 0
    handoffs: int = 0
    tool_calls: dict[str, int] = {}
    writes: dict[str, None] = {}
    refused_writes: dict[str, None] = {}
    unconfined_commands: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    ending: Ending = Ending.OPEN
    error: str | None = None
    report: str | None = None
    damage: str | None = None

    def turn(self, routing: Routing) -> None:
        if routing == self.routing:
            self.turns_on_routing += 1
            return
        if self.routing:
            self.earlier_turns.append(Turns(self.turns_on_routing, *self.routing))
        self.routing, self.turns_on_routing = routing, 1

    def seen(self, first: datetime | None, last: datetime | None) -> None:
        self.started = self.started or first
        self.updated = last or self.updated

    def called(self, tool: str) -> None:
        self.tool_calls[tool] = self.tool_calls.get(tool, 0) + 1

    def wrote(self, targets: list[str], *, refused: bool) -> None:
        kept = self.refused_writes if refused else self.writes
        kept.update(dict.fromkeys(targets[: MOST_WRITES_KEPT - len(kept)]))

    def reopen(self) -> None:
        self.ending, self.error, self.report = Ending.OPEN, None, None

    def end(self, ending: Ending, error: str | None = None) -> None:
        self.ending, self.error = ending, error and error[:LONGEST_ERROR]

    def damaged(self, what: str) -> None:
        self.damage = self.damage or what

    def observation(self, *, torn: bool, unanswered: Sequence[str] = (), **particulars: Any) -> Observation:
        """`unanswered` are writes that were asked for and have no result in the log."""
        assumed = unanswered if self.ending is Ending.FINISHED else ()
        latest = [Turns(self.turns_on_routing, *self.routing)] if self.routing else []
        observation = Observation(
            role=self.role,
            workspace=self.workspace,
            started=self.started,
            updated=self.updated,
            turns=(*self.earlier_turns, *latest),
            follow_ups=self.follow_ups,
            handoffs=self.handoffs,
            tool_calls=self.tool_calls,
            writes=(*self.writes, *assumed),
            refused_writes=tuple(self.refused_writes),
            unconfined_commands=self.unconfined_commands,
            tokens=Tokens(self.input_tokens, self.cached_tokens, self.output_tokens),
            ending=self.ending,
            error=self.error,
            report=self.report if self.ending is Ending.FINISHED else None,
            damage=self.damage,
            **particulars,
        )
        # The half-written row may open another turn.
        if torn and self.ending is Ending.FINISHED:
            return structs.replace(observation, ending=Ending.OPEN)
        return observation
