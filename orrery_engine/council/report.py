"""How an errand is told: in a line, as data, and as Markdown."""

from msgspec import structs

from orrery_engine.core.markdown import code_span, markdown_table
from orrery_engine.core.text import printable, printable_lines
from orrery_engine.council import votes
from orrery_engine.council.errands import Answer, Errand, Kind
from orrery_engine.council.votes import Outcome
from orrery_engine.evidence.wording import Mark, Tone, routing, whereabouts
from orrery_engine.jobs.records import JobState

OUTCOME_MARKS = {
    Outcome.AGREED: Mark("✓", "agreed", Tone.GOOD),
    Outcome.MAJORITY: Mark("▲", "majority", Tone.WARNING),
    Outcome.DISPUTED: Mark("✗", "disputed", Tone.BAD),
    Outcome.PENDING: Mark("○", "pending", Tone.QUIET),
}
_STATE_MARKS = {JobState.RUNNING: Mark("●", "working", Tone.LIVE), JobState.DONE: Mark("✓", "done", Tone.GOOD)}


def mark_of(state: JobState) -> Mark:
    return _STATE_MARKS.get(state) or Mark("✗", state.value, Tone.BAD)


def what_ran(errand: Errand, answer: Answer) -> str:
    proof = ", ".join(filter(None, (answer.status, answer.evidence)))
    member = errand.members[answer.member]
    return f"{member.client} ran {answer.ran or 'nothing'} ({proof}){whereabouts(member.account, member.sandbox)}"


def last_answer(errand: Errand) -> Answer | None:
    """To the latest question put to a delegate."""
    return errand.answers[-1] if errand.answers and errand.answers[-1].round == errand.rounds else None


def as_data(errand: Errand, state: JobState, reason: str | None) -> dict[str, object]:
    data = {"id": errand.id, "state": state, "reason": reason} | structs.asdict(errand)
    if errand.kind is Kind.COUNCIL:
        return data | {"tally": votes.count(errand)}
    answer = last_answer(errand)
    return data | {"answer": answer and answer.text, "status": answer and answer.status, "ran": answer and answer.ran}


def as_markdown(errand: Errand, *, reasoning: bool = True) -> str:
    """A council. The members' words are quoted, where no heading of theirs can pass for the report's."""
    names = [votes.name_of(errand, seat) for seat in range(len(errand.members))]
    rows = [
        (
            code_span(each.topic),
            each.outcome.value,
            *(code_span(each.votes[name]) if name in each.votes else "–" for name in names),
        )
        for each in votes.count(errand)
    ]
    members = []
    for seat, member in enumerate(errand.members):
        latest = next((answer for answer in reversed(errand.answers) if answer.member == seat), None)
        told = "no answer yet" if latest is None else what_ran(errand, latest)
        fault = f". Not counted: {code_span(latest.fault)}" if latest and latest.fault else ""
        members.append(
            f"- {names[seat]}, pinned to {code_span(routing(member.model, member.effort))}: {printable(told)}{fault}"
        )
    parts = [f"# Council {errand.id}", markdown_table(("Topic", "Outcome", *names), rows), "\n".join(members)]
    shown = errand.answers if reasoning else votes.standing_answers(errand, errand.rounds).values()
    for answer in sorted(shown, key=lambda each: (-each.round, each.member)):
        text = (
            answer.text
            if reasoning
            else "\n".join(f"{n + 1}. {p.choice}: {p.reason}" for n, p in votes.positions_in(answer).items())
        )
        if text:
            quoted = "\n".join(f"> {line}".rstrip() for line in printable_lines(text))
            parts.append(
                f"## Round {answer.round}: {names[answer.member]}{'' if answer.counts else ', not counted'}\n\n{quoted}"
            )
    return "\n\n".join(parts) + "\n"
