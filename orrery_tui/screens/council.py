"""A council's positions side by side, round by round, and a delegate's answers."""

from functools import partial
from itertools import zip_longest

from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.council import report, votes
from orrery_engine.council.errands import Answer, Errand
from orrery_engine.evidence.wording import STATUS_MARKS, Tone, routing
from orrery_tui.screens.sheet import Paged
from orrery_tui.themes import FAINT
from orrery_tui.typeset import BLANK, fit, hanging, marked, page_titles, prose, quiet, remark, wrap


def round_lines(errand: Errand, number: int, width: int, *, reasoning: bool = True) -> list[Content]:
    """A row of cells for each topic, so that the positions on it stay level."""
    seats = range(len(errand.members))
    column = max(8, (width - 3 * (len(seats) - 1)) // len(seats))
    answers = [next((a for a in errand.answers if (a.member, a.round) == (seat, number)), None) for seat in seats]

    def side_by_side(cells: list[list[Content]]) -> list[Content]:
        rows = zip_longest(*cells, fillvalue=BLANK)
        return [Content.styled(" │ ", FAINT).join(fit(cell, column) for cell in row) for row in rows]

    lines = side_by_side([_heading(errand, seat, answers[seat], column) for seat in seats])
    tallies = votes.count(errand, number)
    for index, each in enumerate(tallies):
        lines += [BLANK, *hanging(marked(report.OUTCOME_MARKS[each.outcome]) + "  ", printable(each.topic), width)]
        lines += side_by_side([_position(answer, index, column) for answer in answers])
    if reasoning and any(answer and answer.text for answer in answers):
        lines += [BLANK, Content.styled("Reasoning", "bold")]
        lines += side_by_side([prose(votes.reasoning_in(answer), column) if answer else [] for answer in answers])
    return lines


def answer_lines(errand: Errand, number: int, width: int) -> list[Content]:
    answer = next((answer for answer in reversed(errand.answers) if answer.round == number), None)
    if answer is None:
        return [quiet("No answer yet.")]
    lines = wrap(quiet(printable(report.what_ran(errand, answer))), width)
    lines += remark("✗", Tone.BAD, answer.fault, width) if answer.fault else []
    return [*lines, BLANK, *prose(answer.text, width)]


def _heading(errand: Errand, seat: int, answer: Answer | None, width: int) -> list[Content]:
    member = errand.members[seat]
    lines = [Content.styled(member.client, "bold"), quiet(routing(member.model, member.effort))]
    if fault := next(
        (
            each.fault
            for each in errand.answers
            if each.member == seat and each.fault and (each is answer or not answer)
        ),
        None,
    ):
        return lines + remark("✗", Tone.BAD, f"not counted: {fault}", width)[:4]
    return [*lines, marked(STATUS_MARKS[answer.status]) if answer else quiet("○ no answer yet")]


def _position(answer: Answer | None, topic: int, width: int) -> list[Content]:
    position = votes.positions_in(answer).get(topic) if answer else None
    if answer is None or position is None:
        return [quiet("–")]
    choice = Content.styled(printable(position.choice), "bold" if answer.counts else "strike")
    return [*wrap(choice, width), *wrap(quiet(printable(position.reason)), width)]


class ErrandScreen(Paged):
    def __init__(self, errand: Errand) -> None:
        super().__init__()
        self.errand, self._round = errand, max((answer.round for answer in errand.answers), default=1)

    def on_mount(self) -> None:
        self.follow(self.errand)

    def follow(self, errand: Errand) -> None:
        self.errand, word = errand, "Round" if errand.topics else "Answer"
        self.heading.update(Content.styled(printable(errand.title), "bold") + quiet(f"\n{errand.kind} {errand.id}"))
        shown = range(max(1, self._round - 3), min(errand.rounds, self._round + 3) + 1)
        self.pane.border_title = page_titles([f"{word} {number}" for number in shown], f"{word} {self._round}")
        self.pane.show(partial(round_lines if errand.topics else answer_lines, errand, self._round), self._round)

    def action_turn(self, pages: int) -> None:
        self._round = (self._round - 1 + pages) % self.errand.rounds + 1
        self.follow(self.errand)
