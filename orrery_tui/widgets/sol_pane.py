"""Sol's verdict and findings."""

from datetime import datetime
from functools import partial

from textual.content import Content

from orrery_engine.core.text import printable
from orrery_engine.evidence.board import Relation
from orrery_engine.evidence.lanes import Lane
from orrery_engine.evidence.proof import Proof, Status
from orrery_engine.evidence.verdict import findings
from orrery_engine.evidence.wording import VERDICT_MARKS, WORKING, mark_of, when
from orrery_tui.themes import TONES
from orrery_tui.typeset import BLANK, marked, prose, quiet, wrap
from orrery_tui.widgets.lines import Pane

_RELATIONS = {
    Relation.ITSELF: "this lane",
    Relation.NEXT_IN_CHAT: "next in this chat",
    Relation.UNRELATED: "other work",
}


class SolPane(Pane):
    def on_mount(self) -> None:
        self.show_none()

    def show_none(self) -> None:
        self.border_title, self.border_subtitle = Content.styled("Sol", "$sol"), ""
        self.show(partial(wrap, quiet("No review yet. Sol's verdict and findings appear here.")))

    def show_review(self, lane: Lane, proof: Proof, relation: Relation, now: datetime) -> None:
        self.border_title = Content.styled("Sol", "$sol") + quiet(f" · {_RELATIONS[relation]}")
        self.border_subtitle = quiet(when(lane.started, now))
        self.show(partial(_review_lines, lane, proof, relation, now), subject=lane.key)


def _review_lines(lane: Lane, proof: Proof, relation: Relation, now: datetime, width: int) -> list[Content]:
    mark, title = mark_of(lane, now), printable(lane.title or "")
    if proof.verdict:
        head = marked(VERDICT_MARKS[proof.verdict]).stylize("bold")
        caveat = "Not proven: " if proof.status is not Status.PROVEN else ""
    else:
        head = marked(mark)
        caveat = "" if mark is WORKING else "No verdict counts: "
    # The verdict on other work must not seem to be about the lane beside it.
    lines = wrap(quiet("The latest review, not of this lane:"), width) * (relation is Relation.UNRELATED)
    lines += wrap(head + quiet(f"  {title}"), width)
    if caveat:
        lines += wrap(Content.styled(f"{caveat}{printable(lane.reason or '')}", TONES[mark.tone]), width)
    if text := findings(proof.observed.report if proof.observed else None):
        lines += [BLANK] * (width >= 40) + prose(text, width)
    return lines
