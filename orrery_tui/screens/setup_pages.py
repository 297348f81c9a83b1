"""What the setup sheets say: a plan, its outcome, the surface's changes, the doctor's findings and the hosts."""

from collections.abc import Sequence
from itertools import groupby

from textual.content import Content

from orrery_engine.core.context import Context
from orrery_engine.core.text import plural, printable
from orrery_engine.evidence.wording import Tone
from orrery_engine.setup.consent import Outcome
from orrery_engine.setup.doctor import LEVEL_MARKS, Finding
from orrery_engine.setup.plan import Action, Plan
from orrery_engine.setup.planner import FITNESS_MARKS, GUARANTEES, Contract, Fitness, guarantees
from orrery_engine.setup.surface_diff import Review
from orrery_tui.themes import QUIET, TONES
from orrery_tui.typeset import BLANK, diff_line, fit, hanging, labelled, marked, quiet, remark, wrap

_ACTION_TONES = {
    Action.CREATE: Tone.GOOD,
    Action.UPDATE: Tone.LIVE,
    Action.REMOVE: Tone.WARNING,
    Action.BLOCKED: Tone.BAD,
}
_COLUMNS = (14, 7, 17, 15, 16)


def diff(lines: Sequence[str], width: int) -> list[Content]:
    return [part for line in lines for part in diff_line(printable(line), width)]


def plan_lines(context: Context, plan: Plan, width: int) -> list[Content]:
    lines = wrap(Content.styled(printable(plan.summary), "bold"), width)
    lines += (
        [BLANK] * bool(plan.changes) + _files(context, plan, width) + [BLANK] * bool(plan.obstacles or plan.warnings)
    )
    for obstacle in plan.obstacles:
        lines += remark("✗", Tone.BAD, f"{obstacle} Move it away, then try again.", width)
    for warning in plan.warnings:
        lines += remark("!", Tone.WARNING, warning, width)
    for change in plan.changes:
        if changed := change.diff():
            lines += [BLANK, *wrap(Content.styled(printable(context.abbreviate(change.path)), "bold"), width)]
            lines += diff(changed, width)
    return lines


def outcome_lines(context: Context, outcome: Outcome, offer: str, width: int) -> list[Content]:
    plan = outcome.plan
    lines = remark("✓", Tone.GOOD, f"Done. {plan.next_step}", width)
    lines += [BLANK] * bool(plan.changes) + _files(context, plan, width)
    if outcome.backups:
        kept = context.abbreviate(outcome.backups[0].rpartition("/")[0].rpartition("/")[0])
        lines += [BLANK, *wrap(quiet(printable(f"What was replaced is kept in {kept}.")), width)]
    return lines + ([BLANK, *wrap(offer, width)] if offer else [])


def _files(context: Context, plan: Plan, width: int) -> list[Content]:
    lines = []
    for change in plan.listed_changes:
        action = Content.styled(f"{change.action:8}", TONES[_ACTION_TONES.get(change.action, Tone.QUIET)])
        lines += hanging(action, printable(context.abbreviate(change.path)), width)
    return lines


def review_lines(review: Review, width: int) -> list[Content]:
    digests = [("approved", review.approved_tools_digest or "nothing yet"), ("present", review.tools_digest)]
    lines = [*wrap(Content.styled(review.headline, "bold"), width)]
    lines += labelled(((label, quiet(digest[:16])) for label, digest in digests), 9, width)
    if review.changed:
        lines += wrap("One approval covers all your projects. Until then, Orrery changes nothing.", width)
        lines.append(BLANK)
    details = []
    for difference in review.differences:
        sign, tone = ("!", Tone.WARNING) if difference.permission_bearing else ("·", Tone.QUIET)
        heading = remark(sign, tone, f"{difference.kind}: {difference.subject}", width)
        lines += heading
        details += [BLANK, *(line.stylize("bold") for line in heading), *diff(difference.diff, width)]
    return lines + details


def doctor_lines(findings: list[Finding], width: int) -> list[Content]:
    lines = []
    for seen, group in groupby(findings, lambda finding: finding.seen):
        lines += [BLANK, Content.styled(f"Seen {seen}", "bold")]
        for finding in group:
            text = Content.assemble(quiet(f"{finding.client}: " if finding.client else ""), printable(finding.message))
            lines += hanging(fit(marked(LEVEL_MARKS[finding.level]), 10), text, width)
            if finding.cure:
                lines += hanging(Content(" " * 10), quiet(printable(finding.cure)), width)
    return lines[1:]


def host_row(name: Content, cells: Sequence[str]) -> Content:
    """Without the last guarantee, which does not fit in 80 columns and is told in words."""
    return Content("").join(map(fit, [name, *map(Content, cells)], _COLUMNS))


def contract_lines(contract: Contract, hosts: list[Fitness], width: int) -> list[Content]:
    effort = "must bind" if contract.require_effort else "need not bind"
    asked = [
        ("e", f"The effort {effort}."),
        ("m", f"Sol must be at least {contract.minimum_readonly}."),
        ("s", f"The roles are at {contract.scope} scope."),
    ]
    lines = [Content.assemble((f"{key}  ", "bold $text-primary"), text) for key, text in asked]
    lines += [BLANK, host_row(BLANK, GUARANTEES).stylize(QUIET)]
    remarks = []
    for host in hosts:
        mark = FITNESS_MARKS[host.eligible]
        if host.capabilities:
            name = Content.assemble((f"{mark.sign} ", TONES[mark.tone]), host.title)
            lines.append(host_row(name, guarantees(host.capabilities)))
        for text in host.reasons or host.conditions:
            remarks += remark(mark.sign, mark.tone, f"{host.title}: {text}", width)
    unrun = [host.title for host in hosts if host.capabilities and not host.capabilities.ran]
    footnote = f"{plural(len(unrun), 'host')} from documentation, not run: {', '.join(unrun)}."
    return [*lines, *wrap(quiet(footnote), width), BLANK, *remarks]
