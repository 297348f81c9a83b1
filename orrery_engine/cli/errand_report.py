"""Follows a delegation, a council or a draft at a terminal, and prints how it ended."""

import sys

import click

from orrery_engine.cli.options import print_json
from orrery_engine.cli.talking import Follower, say, unwind_when_told_to_end
from orrery_engine.core.context import Context
from orrery_engine.core.text import printable_lines
from orrery_engine.council import errands, report, votes
from orrery_engine.council.errands import Errand, Kind
from orrery_engine.evidence.wording import routing, when
from orrery_engine.jobs import control
from orrery_engine.jobs.records import JobState


def follow(context: Context, errand: Errand, lines_before: int = 0) -> None:
    """Progress goes to stderr. An interrupt cancels the work."""
    job, follower = errands.main_job(context, errand.id), Follower(context, errand.id, lines_before)
    unwind_when_told_to_end()
    try:
        while job and not control.wait(context, job, 0.2):
            follower.show_news()
    except KeyboardInterrupt:
        errands.stop(context, errand.id)
    follower.show_news()


def conclude(context: Context, errand_id: str, as_json: bool, *, with_answer: bool = True) -> None:
    """Exits 1 if it has not gone well."""
    errand, state, reason = errands.progress_of(context, errand_id)
    if as_json:
        print_json(report.as_data(errand, state, reason))
    elif errand.kind is Kind.COUNCIL:
        _print_council(errand)
    elif answer := report.last_answer(errand):
        if with_answer and answer.text:
            click.echo("\n".join(printable_lines(answer.text)) if sys.stdout.isatty() else answer.text.rstrip("\n"))
        say(report.what_ran(errand, answer), err=True, fg="green" if answer.counts else "red")
    if not as_json:
        say(f"{report.mark_of(state)}  {errand.id}  {reason or ''}".strip(), err=True)
    sys.exit(state not in (JobState.DONE, JobState.RUNNING))


def print_list(context: Context, workspace: str, as_json: bool) -> None:
    found = errands.latest(context, workspace, 50)
    if as_json:
        print_json([report.as_data(*each) for each in found])
        return
    for errand, state, _ in found:
        title = f"{errand.name}: {errand.title}" if errand.name else errand.title
        began = when(errand.created, context.now())
        say(f"{began:6} {errand.id}  {errand.kind:13}  {report.mark_of(state)!s:13}  {title}")
    if not found:
        say("Nothing has been delegated here yet.")


def _print_council(errand: Errand) -> None:
    for each in votes.count(errand):
        say(
            f"{report.OUTCOME_MARKS[each.outcome]!s:11} {each.topic}{f': {each.choice}' if each.choice else ''}",
            bold=True,
        )
        for name, choice in each.votes.items():
            say(f"{'':12}{name}: {choice}")
    for seat, member in enumerate(errand.members):
        if latest := next((answer for answer in reversed(errand.answers) if answer.member == seat), None):
            fault = (
                f". Pinned {routing(member.model, member.effort)}; not counted: {latest.fault}" if latest.fault else ""
            )
            say(report.what_ran(errand, latest) + fault, fg="red" if fault else None)
