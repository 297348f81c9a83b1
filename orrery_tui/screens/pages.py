"""What the sheets say: the help, a lane in full, and what could not be read."""

from textual.content import Content

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.pins import Evidence
from orrery_engine.core.text import printable
from orrery_engine.evidence.lanes import Problem
from orrery_engine.evidence.proof import Proof, Status, Verdict
from orrery_engine.evidence.wording import EVIDENCE_MEANS, STATUS_MARKS, VERDICT_MARKS, WORKING
from orrery_tui.actions import GROUPS
from orrery_tui.typeset import BLANK, fit, hanging, labelled, marked, prose, quiet, wrap
from orrery_tui.widgets.proof_pane import proof_lines

MOST_PROBLEMS_SHOWN = 500
_SIGNS = {
    STATUS_MARKS[Status.PROVEN]: "It finished, and role, model and effort held on every turn.",
    STATUS_MARKS[Status.MISMATCH]: "Something differs from the pin, or a review broke its rules.",
    WORKING: "Its log is still growing.",
    STATUS_MARKS[Status.INCOMPLETE]: "It was aborted or killed, or ended in an error.",
    STATUS_MARKS[Status.UNOBSERVABLE]: "Its log is missing, damaged or not understood.",
    STATUS_MARKS[Status.UNPINNED]: "No exact pin is known for that time. This is no alarm.",
    VERDICT_MARKS[Verdict.SHIP]: "Sol's verdicts. Each comes from a proven review.",
    VERDICT_MARKS[Verdict.FIX_FIRST]: "Mend the findings, then ask a new Sol.",
    VERDICT_MARKS[Verdict.RETHINK]: "The approach is wrong.",
}


def _heading(text: str) -> list[Content]:
    return [BLANK, Content.styled(text, "bold")]


def help_lines(width: int) -> list[Content]:
    lines = []
    for group, actions in GROUPS.items():
        lines += _heading(group)
        for action in actions:
            key = fit(Content.styled(f" {action.shown_keys}", "bold $text-primary"), 11)
            lines += hanging(key + fit(action.title, 26), quiet(action.explanation), width)
    lines += _heading("Signs")
    for mark, meaning in _SIGNS.items():
        lines += hanging(fit(" " + marked(mark), 18), meaning, width)
    lines += _heading("Evidence")
    for grade in Evidence:
        lines += hanging(fit(f" {grade}", 18), EVIDENCE_MEANS[grade], width)
    return lines[1:]


def lane_lines(context: Context, proof: Proof, worker: Observation, width: int) -> list[Content]:
    state = marked(STATUS_MARKS[proof.status])
    if proof.verdict:
        state += "  " + marked(VERDICT_MARKS[proof.verdict])
    places = {
        "id": worker.id,
        "parent": worker.parent,
        "started": worker.started and f"{worker.started.astimezone():%Y-%m-%d %H:%M:%S}",
        "folder": worker.workspace and context.abbreviate(worker.workspace),
        "pin from": proof.pin.source and context.abbreviate(proof.pin.source),
        "log": context.abbreviate(worker.log),
    }
    lines = [state + quiet(f"  {worker.host} · {proof.evidence or 'no turn yet'}"), BLANK]
    lines += proof_lines(proof, worker, width)
    if worker.report:
        lines += _heading("Its report") + prose(worker.report, width)
    return [*lines, BLANK, *labelled(((label, printable(text)) for label, text in places.items() if text), 10, width)]


def problem_lines(context: Context, problems: list[Problem], width: int) -> list[Content]:
    if not problems:
        return [Content("Every log could be read.")]
    lines = wrap(quiet("A worker is never proven if one of its turns could be in what is missing."), width)
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        lines += [BLANK, *hanging(Content.styled("! ", "$text-warning"), printable(problem.problem), width)]
        lines += hanging(Content("  "), quiet(printable(context.abbreviate(problem.path))), width)
    if len(problems) > MOST_PROBLEMS_SHOWN:
        lines += [BLANK, quiet("`orrery lanes` lists the rest.")]
    return lines
