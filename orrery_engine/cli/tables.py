"""Lanes and proofs as Rich tables."""

import os
import sys

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from orrery_engine.core.context import Context
from orrery_engine.core.observation import Observation
from orrery_engine.core.text import plural, printable, printable_lines, short_count, short_duration, short_id
from orrery_engine.evidence import wording
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.evidence.listing import Listing
from orrery_engine.evidence.proof import Proof
from orrery_engine.evidence.verdict import findings
from orrery_engine.evidence.wording import Mark, Tone

_STYLES = {Tone.GOOD: "green", Tone.BAD: "bold red", Tone.WARNING: "yellow", Tone.LIVE: "cyan", Tone.QUIET: "dim"}
_PIPE_WIDTH = 400
_ROOMY = 130
_SHARES = {"task": 2, "detail": 3}  # Of the room that the other columns leave.


def console(context: Context) -> Console:
    """Prints strings as they are. A pipe gets whole lines, so that grep finds them."""
    width = None if sys.stdout.isatty() or "COLUMNS" in context.env else _PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def marked(mark: Mark) -> Text:
    return Text(str(mark), _STYLES[mark.tone])


def print_lanes(context: Context, listing: Listing, wanted: LaneFilter) -> None:
    out, now = console(context), context.now()
    if not listing.lanes:
        place = f" in {printable(context.abbreviate(wanted.workspace))}" if wanted.workspace else ""
        if wanted != LaneFilter(workspace=wanted.workspace):
            out.print(f"No lane{place} fits these filters.", soft_wrap=True)
        else:
            hint = (
                "`orrery lanes --all` looks everywhere." if place else "`orrery-tui --demo` shows how they will look."
            )
            out.print(f"No subagent has run{place} yet. {hint}", soft_wrap=True)
        return
    extra = ["host", "tokens", "time", *["project"] * (wanted.workspace is None)] if out.width >= _ROOMY else []
    extra = extra or ["project"] * (wanted.workspace is None)
    is_tight = out.width < _PIPE_WIDTH
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, expand=is_tight)
    for name in ("when", "id", "who", "task", "status", *extra, "detail"):
        justify: JustifyMethod = "right" if name in ("tokens", "time") else "left"
        table.add_column(name, no_wrap=True, justify=justify, max_width=_widest(name, out), ratio=_SHARES.get(name))
    for lane in listing.lanes:
        mark = wording.mark_of(lane, now)
        more = {
            "host": lane.host,
            "tokens": short_count(lane.tokens),
            "time": short_duration(lane.seconds),
            "project": printable(os.path.basename(lane.workspace or "")),
        }
        table.add_row(
            wording.when(lane.started, now),
            Text(printable(short_id(lane.id)), "dim"),
            wording.who(lane.role),
            printable(lane.title or ""),
            marked(wording.STATUS_MARKS[lane.status]) + f" · {mark.word}"
            if lane.verdict == mark.word and out.width >= _ROOMY
            else marked(mark),
            *(more[name] for name in extra),
            wording.headline(lane, now, brief=out.width < _ROOMY),
        )
    out.print(table)
    if listing.total > len(listing.lanes):
        out.print(f"The newest {len(listing.lanes):,} of {listing.total:,}. --limit 0 shows all.", style="dim")


def _widest(column: str, out: Console) -> int | None:
    return max(12, out.width // 7) if column in ("who", "project") else None


def print_proof(context: Context, proof: Proof) -> None:
    out, worker = console(context), proof.observed
    name = f"{wording.who(worker.role)} on {proof.host}" if worker else ""
    out.print(marked(wording.STATUS_MARKS[proof.status]), name, Text(printable(proof.id), "dim"), sep="  ")
    if worker:
        out.print()
        out.print(_comparison(proof, worker))
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for reason in proof.reasons:
        facts.add_row("reason", Text(printable(reason.message), _STYLES[wording.STATUS_MARKS[reason.status].tone]))
        for label, advice in (("cause", reason.cause), ("cure", reason.cure)):
            if advice:
                facts.add_row(label, printable(advice))
    if proof.verdict and worker:
        facts.add_row("verdict", marked(wording.VERDICT_MARKS[proof.verdict]))
        facts.add_row("findings", "\n".join(printable_lines(findings(worker.report))))
    if proof.evidence:
        facts.add_row("evidence", f"{proof.evidence}. {wording.EVIDENCE_MEANS[proof.evidence]}")
    if worker:
        for label, value in wording.particulars(proof, worker):
            facts.add_row(label, value)
        if proof.pin.source:
            facts.add_row("pin from", printable(context.abbreviate(proof.pin.source)))
        facts.add_row("log", printable(context.abbreviate(worker.log)))
    out.print()
    out.print(facts)


def _comparison(proof: Proof, worker: Observation) -> Table:
    def sign(holds: bool | None) -> Text:
        mark = wording.CHECK_MARKS[holds]
        return Text(mark.sign, _STYLES[mark.tone])

    table = Table("", "pinned", "observed", "", box=None, pad_edge=False)
    table.columns[0].style = "dim"
    for row in wording.comparisons(proof, worker):
        table.add_row(row.field, row.pinned, row.observed, sign(row.holds))
    strip = Text().join(map(sign, wording.turn_strip(proof, worker, 24)))
    table.add_row("turns", plural(worker.turn_count, "turn"), strip)
    return table
