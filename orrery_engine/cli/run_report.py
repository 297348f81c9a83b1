"""One run, as text or JSON."""

import sys

import click
import msgspec

from orrery_engine.cli.options import print_json
from orrery_engine.cli.talking import print_diff as print_diff_lines
from orrery_engine.cli.talking import say, say_labelled
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable_lines, short_count, short_duration, short_id
from orrery_engine.evidence.wording import Tone, routing, whereabouts
from orrery_engine.jobs.control import running_jobs
from orrery_engine.runs import store, wording
from orrery_engine.runs.attention import waits_for
from orrery_engine.runs.receipt import agents_of, as_markdown, receipt_of
from orrery_engine.runs.records import Checked, Reverted, Run, State
from orrery_engine.runs.site import diff_file
from orrery_engine.runs.standing import standing
from orrery_engine.setup.approvals import approvals

_COLOURS = {Tone.GOOD: "green", Tone.BAD: "red", Tone.LIVE: "cyan", Tone.WARNING: "yellow"}


def report(context: Context, run_id: str, as_json: bool, **more: object) -> None:
    stands = standing(context, run_id)
    run = store.load(context, run_id)
    receipt = receipt_of(run)
    if as_json:
        details = {key: value for key, value in msgspec.to_builtins(stands).items() if key not in ("packet", "next")}
        print_json(wording.summary_of(run) | details | {"folder": run.folder, "receipt": receipt} | more)
        return
    is_idle = run.is_open and not any(job.owner == run.id for job in running_jobs(context))
    answer = waits_for(run, approvals(context, run.workspace)) if is_idle else None
    mark, checked = wording.mark_of(run, waits=bool(answer)), run.last(Checked)
    say(
        f"{mark}  {run.id}  {run.body.title()}, round {run.round}  {run.spec.title}",
        bold=True,
        fg=_COLOURS.get(mark.tone),
    )
    say("  ".join(f"{wording.PASSAGE_MARKS[passage].sign} {gate}" for gate, passage in stands.gates.items()))
    rows = [
        ("reason", stands.reason or ""),
        ("folder", context.abbreviate(run.folder) * (run.folder != str(context.workspace()))),
    ]
    for agent in agents_of(run):
        heard = f"  {agent.task}: {agent.verdict or 'void'}, {agent.isolation}" if agent.isolation else ""
        place = f"{agent.host}{whereabouts(agent.account)}"
        proof = f"{agent.status}, {agent.evidence or 'no evidence'}"
        rows.append(
            (
                agent.body.title(),
                f"{routing(agent.model, agent.effort)} on {place}  {proof}{heard}  {short_id(agent.id)}",
            )
        )
    for result in checked.results if checked else ():
        rows.append(
            ("check", f"{result.command}  {result.ending}, {result.seconds:.1f}s{', confined' * result.confined}")
        )
    rows += [
        ("file", f"{path}  {entry.split()[1][:12] if entry else 'deleted'}") for path, entry in run.contents.items()
    ]
    rows += [("note", note) for note in stands.flags]
    rows += [("output", line) for line in printable_lines(stands.check_output or "")[-20:]]
    rows += [("findings", line) for line in printable_lines(stands.findings or "")]
    if receipt:
        family = {True: "; Sol is from another model family", False: "; Sol is from the same model family", None: ""}
        spent = f"{short_count(receipt.tokens)} tokens, {short_duration(receipt.seconds)}"
        rows.append(("in all", spent + family[receipt.other_family]))
    if run.state is State.STOPPED and not run.last(Reverted):
        rows.append(("next", f"Any work is still in place. `orrery runs {run.id} --revert` undoes it."))
    elif answer:
        rows.append(("waits", f"For you. Answer with `{answer}`, or W in orrery-tui."))
    elif is_idle:
        rows.append(("idle", f"Unless a chat goes on with it: `orrery runs {run.id} --resume`, or --stop."))
    click.echo()
    say_labelled(row for row in rows if row[1])


def print_markdown(context: Context, run: Run) -> None:
    if (receipt := receipt_of(run)) is None:
        raise OrreryError(f"{run.id} is not accepted, so it has no receipt.", f"`orrery runs {run.id}` shows why.")
    click.echo(as_markdown(receipt))


def print_diff(context: Context, run: Run) -> None:
    if not run.contents:
        raise OrreryError(f"No diff of {run.id} has been verified.", "`git diff` shows what is in the tree.")
    patch = diff_file(context, run.id, run.contents).read_bytes()
    if sys.stdout.isatty():
        print_diff_lines(patch.decode().expandtabs(4).splitlines())
    else:
        sys.stdout.buffer.write(patch)
