"""A proof on the screen: pinned beside observed, turn by turn, then the cause and the cure."""

from functools import partial

from textual.content import Content

from orrery_engine.core.observation import Observation
from orrery_engine.core.text import plural, printable, short_id
from orrery_engine.evidence import wording
from orrery_engine.evidence.proof import Proof
from orrery_engine.evidence.wording import CHECK_MARKS, STATUS_MARKS, WORKING
from orrery_tui.themes import TONES
from orrery_tui.typeset import BLANK, fit, labelled, marked, quiet
from orrery_tui.widgets.lines import Pane

_SHOWN_IN_THE_TABLE = ("role", "model", "served", "effort")
_ROOMY = 60


class ProofPane(Pane):
    BORDER_TITLE = "Routing proof"

    def show_proof(self, proof: Proof | None, *, working: bool) -> None:
        if proof is None or proof.observed is None:
            self.border_title, self.border_subtitle = self.BORDER_TITLE, ""
            self.show(lambda width: [quiet("No lane is selected.")])
            return
        self.border_title = Content(self.BORDER_TITLE) + quiet(f" · {proof.evidence}" if proof.evidence else "")
        self.border_subtitle = quiet(f"{proof.host} · {printable(short_id(proof.id))}")
        self.show(partial(proof_lines, proof, proof.observed, working=working), subject=proof.id)


def proof_lines(proof: Proof, worker: Observation, width: int, *, working: bool = False) -> list[Content]:
    roomy = width >= _ROOMY
    label = 10 if roomy else 7
    # With little room, what is wrong comes before what only agrees.
    rows = [
        row for row in wording.comparisons(proof, worker) if roomy or not (proof.reasons and row[::3] == ("role", True))
    ]
    column = min((width - label - 1) // 2, max(12, *(len(text) + 2 for row in rows for text in row[1:3])))
    lines = [quiet(f"{'':{label}}{'pinned':{column}}observed")]
    for row in rows:
        observed = Content.styled(row.observed, TONES[wording.Tone.BAD] if row.holds is False else "")
        cells = (fit(quiet(row.field), label - 1), fit(row.pinned, column - 1), fit(observed, column - 1))
        lines.append(Content(" ").join([*cells, _sign(row.holds)]))
    lines += labelled([("turns", _strip(proof, worker, width - label))], label, width)
    if proof.reasons:
        lines += [BLANK] * roomy + labelled(_explanation(proof, working), label, width)
    lines += [BLANK] * roomy + labelled(_rest(proof, worker, short=not roomy), label, width)
    return lines


def _sign(holds: bool | None) -> Content:
    return Content.styled(CHECK_MARKS[holds].sign, TONES[CHECK_MARKS[holds].tone])


def _strip(proof: Proof, worker: Observation, width: int) -> Content:
    drift = next((reason.turn for reason in proof.reasons if reason.turn and reason.agent is None), None)
    note = f"from turn {drift} of {worker.turn_count:,}" if drift else plural(worker.turn_count, "turn")
    room = width - len(note) - 2
    signs = [_sign(holds) for holds in wording.turn_strip(proof, worker, room)]
    return Content(" " if len(signs) * 2 <= room else "").join(signs) + quiet(f"  {note}" if signs else "none yet")


def _explanation(proof: Proof, working: bool) -> list[tuple[str, Content | str]]:
    entries: list[tuple[str, Content | str]] = []
    for reason in proof.reasons:
        mark = STATUS_MARKS[reason.status]
        if working and reason.field == "ending":
            entries.append(("state", marked(WORKING) + quiet("  the proof waits for its end")))
            continue
        if reason.agent or reason.field not in _SHOWN_IN_THE_TABLE or mark.tone is not wording.Tone.BAD:
            entries.append(("why", Content.styled(printable(reason.message), TONES[mark.tone])))
        advice = [(label, printable(text)) for label, text in (("cause", reason.cause), ("cure", reason.cure)) if text]
        entries += [entry for entry in advice if entry not in entries]
        if reason.field == "served":
            entries.append(("", quiet("Here, press A.")))
    return entries


def _rest(proof: Proof, worker: Observation, *, short: bool) -> list[tuple[str, Content | str]]:
    entries: list[tuple[str, Content | str]] = []
    if proof.evidence:
        entries.append(("grade" if short else "evidence", wording.EVIDENCE_MEANS[proof.evidence]))
    return [*entries, *wording.particulars(proof, worker)]
