"""What is said of a run: in the list's panes, and on its own screen."""

from itertools import islice
from pathlib import Path

from textual.content import Content

from orrery_engine.core.context import Context
from orrery_engine.core.text import listed, printable, printable_lines, short_count, short_duration, short_id
from orrery_engine.evidence.proof import Proof
from orrery_engine.evidence.verdict import findings
from orrery_engine.evidence.wording import STATUS_MARKS, VERDICT_MARKS, Tone, routing
from orrery_engine.jobs.records import log_lines
from orrery_engine.runs import records as on
from orrery_engine.runs import wording
from orrery_engine.runs.gates import why_void
from orrery_engine.runs.receipt import notes_on, receipt_of
from orrery_engine.runs.records import Run, verdict_of
from orrery_engine.runs.site import diff_file
from orrery_engine.runs.spec import Lane, as_markdown
from orrery_tui.run_glance import RunRow
from orrery_tui.themes import TONES
from orrery_tui.typeset import (
    BLANK,
    LONGEST_PARAGRAPH,
    diff_line,
    hanging,
    labelled,
    marked,
    prose,
    quiet,
    remark,
    wrap,
)
from orrery_tui.widgets.proof_pane import proof_lines

MOST_LINES = 3000


def gate_strip(run: Run, *, named: bool) -> Content:
    cells = []
    for gate, passage in list(wording.passages(run).items())[1:-1]:
        mark = wording.PASSAGE_MARKS[passage]
        cells.append(Content.styled(mark.sign + f" {'Sol' if gate == 'review' else gate}" * named, TONES[mark.tone]))
    return Content(" ").join(cells)


def summary_lines(row: RunRow, width: int) -> list[Content]:
    run, receipt = row.run, receipt_of(row.run)
    lines = wrap(gate_strip(run, named=True), width)
    if row.waits:
        lines += remark("!", Tone.WARNING, "It waits for you. Press W.", width)
    elif row.is_idle and run.worker.launch:
        lines += remark("○", Tone.QUIET, "Unless a chat goes on with it, press c to resume.", width)
    if row.job:
        lines += remark("●", Tone.LIVE, f"{row.job.title}. {row.activity or ''}", width)
    if trouble := row.failure or run.setback:
        lines += remark("✗", Tone.WARNING if run.is_open else Tone.BAD, trouble, width)
    if "revert" in row.choices:
        lines += remark("○", Tone.QUIET, "Any work is still in place. R undoes it.", width)
    entries = [
        (run.body.title(), routing(run.worker.model, run.worker.effort)),
        ("files", listed(run.contents or run.spec.files, 12)),
        *(("check", command) for command in run.spec.verification),
        *([("in all", f"{short_count(receipt.tokens)} tokens · {short_duration(receipt.seconds)}")] if receipt else []),
    ]
    lines += labelled(((label, printable(text)) for label, text in entries), 7, width)
    return lines + [line for note in notes_on(run) for line in remark("!", Tone.WARNING, note, width)]


def review_lines(run: Run, width: int) -> list[Content]:
    """Round by round, the latest first."""
    lines = []
    for review in reversed(run.each(on.Reviewed)):
        verdict, sol = verdict_of(run, review), review.proof.observed
        state = marked(VERDICT_MARKS[verdict]) if verdict else Content.styled("✗ void", TONES[Tone.BAD])
        lines += [BLANK, state + quiet("  consult" if review.kind == "consult" else f"  round {review.round}")]
        if verdict is None:
            lines += wrap(quiet(printable(why_void(run, review))), width)
        lines += prose(findings(sol.report if sol else None), width)
    nothing = "The parent reviews Luna's work." if run.lane is Lane.LUNA else "No review yet."
    return lines[1:] or wrap(quiet(nothing), width)


def specification_lines(context: Context, run: Run, width: int) -> list[Content]:
    entries = [("lane", f"{run.lane}: {run.reason}"), ("folder", context.abbreviate(run.folder))]
    return [
        *labelled(((label, printable(text)) for label, text in entries), 7, width),
        BLANK,
        *prose(as_markdown(run.spec), width),
    ]


def diff_lines(context: Context, run: Run, width: int) -> list[Content]:
    path = diff_file(context, run.id, run.contents)
    if not run.contents or not path.exists():
        return [quiet("No change has been verified yet.")]
    with path.open(encoding="utf-8", newline="\n") as patch:
        rows = [
            printable(line.rstrip("\r\n")[:LONGEST_PARAGRAPH].expandtabs(4)) for line in islice(patch, MOST_LINES + 1)
        ]
    lines, in_head = [], False
    for row in rows[:MOST_LINES]:
        in_head = row.startswith("diff --git ") or (in_head and not row.startswith("@@"))
        if row.startswith("diff --git "):
            lines += [BLANK, *wrap(Content.styled(row[(len(row) + 11) // 2 + 3 :], "bold"), width)]
        elif not in_head:
            lines += diff_line(row, width)
        elif not row.startswith(("index ", "--- ", "+++ ")):
            lines += wrap(quiet(row), width)
    return lines[1:] + [quiet(f"… `orrery runs {run.id} --diff` has the rest.")] * (len(rows) > MOST_LINES)


def check_lines(context: Context, run: Run, width: int) -> list[Content]:
    lines = []
    for number, checked in enumerate(reversed(run.each(on.Checked))):
        for result in checked.results:
            sign, tone = ("✓", Tone.GOOD) if result.exit_code == 0 else ("✗", Tone.BAD)
            rights = "confined" if result.confined else "not confined"
            facts = f"round {checked.round} · {result.ending} · {result.seconds:.1f}s · {rights}"
            lines += [
                BLANK,
                *(line.stylize("bold") for line in remark(sign, tone, result.command, width)),
                quiet(f"  {facts}"),
            ]
            kept = Path(result.output)
            text = kept.read_text(errors="replace") if number == 0 and kept.exists() else result.tail
            shown = printable_lines(text)
            if len(shown) > (room := MOST_LINES // len(checked.results)):
                shown = [f"… {context.abbreviate(kept)} has the rest.", *shown[-room:]]
            lines += [part for line in shown for part in hanging(Content("  "), line[:LONGEST_PARAGRAPH], width)]
    return lines[1:] or [quiet("No check has run yet.")]


def all_proof_lines(context: Context, run: Run, width: int) -> list[Content]:
    proved = run.last(on.Proved)
    proofs: list[tuple[str, Proof]] = [(run.body.title(), proof) for proof in (proved.proofs if proved else ())]
    proofs += [
        (f"Sol, {each.kind}, round {each.round}, {each.isolation}", each.proof) for each in run.each(on.Reviewed)
    ]
    lines = []
    for name, proof in proofs:
        about = quiet(printable(f"  {proof.host} · {proof.evidence or 'no evidence'} · {short_id(proof.id)}"))
        lines += [
            BLANK,
            *wrap(Content.assemble((f"{name}  ", "bold"), marked(STATUS_MARKS[proof.status]), about), width),
        ]
        lines += proof_lines(proof, proof.observed, min(width, 90)) if proof.observed else []
    return lines[1:] or [quiet("Nobody has been proven yet.")]


def history_lines(context: Context, run: Run, width: int) -> list[Content]:
    lines = log_lines(context, run.id)[-MOST_LINES:]
    return [part for line in lines for part in hanging(quiet(line[:9]), printable(line[9:]), width)]


PAGES = {
    "Specification": specification_lines,
    "Diff": diff_lines,
    "Checks": check_lines,
    "Proofs": all_proof_lines,
    "Sol": lambda _, run, width: review_lines(run, width),
    "Log": history_lines,
}
