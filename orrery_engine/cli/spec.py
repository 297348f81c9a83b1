"""`orrery spec`."""

import os
import posixpath
import sys
import tempfile
from pathlib import Path

import click

from orrery_engine.cli.options import json_option, output_option, print_json, refuse_to_replace, workspace_option
from orrery_engine.cli.talking import (
    Follower,
    ask,
    at_a_terminal,
    confirm_unless,
    say,
    say_labelled,
    unwind_when_told_to_end,
)
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import listed, printable_lines
from orrery_engine.jobs import records
from orrery_engine.runs import store, wording
from orrery_engine.runs.records import Run, State
from orrery_engine.runs.spec import SpecError, read_spec

file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


@click.group()
def spec() -> None:
    """Draft or check a specification file, and take it through a whole run."""


@spec.command()
@click.argument("material", metavar="REPORT")
@click.option(
    "--client", help="The host that drafts it, read-only. Default: one with pins here, else the first on PATH."
)
@click.option("--model", help="The exact model id. Default: Sol's pin for that host.")
@output_option("Write it to this file, in place of stdout.")
@workspace_option
@json_option
def draft(
    material: str,
    client: str | None,
    model: str | None,
    output: Path | None,
    force: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Turn a REPORT into a specification that passes `spec check`. It is a council's id, a file, or a sentence."""
    from orrery_engine.cli import errand_report
    from orrery_engine.council import asking, drafting
    from orrery_engine.setup.profile import Asker

    refuse_to_replace(output, force)
    if os.path.isfile(material):
        with open(material, encoding="utf-8-sig", errors="replace") as file:
            material = file.read(asking.LARGEST_PROMPT + 1)
    elif " " not in material and material.endswith((".md", ".txt")):
        raise OrreryError(f"There is no file named {material}.", "Check the path.")
    context = Context.of_process()
    errand = drafting.draft(context, Asker.PERSON, context.workspace(workspace), material, client, model)
    errand_report.follow(context, errand)
    if output and (text := drafting.text_of(context, errand.id)) != errand.id:
        output.write_text(text, encoding="utf-8")
        say(f"Wrote {output}. Read it, then: orrery spec run {output}", err=True)
    errand_report.conclude(context, errand.id, as_json, with_answer=output is None)


@spec.command()
@file_argument
@json_option
def check(file: Path, as_json: bool) -> None:
    """Name what a specification lacks. Exits 0 only when it is ready."""
    try:
        request, faults = read_spec(file), []
    except SpecError as error:
        request, faults = None, error.faults
    if as_json:
        print_json({"valid": not faults, "faults": faults, "request": request})
    elif request:
        say(f"✓ Ready for the {request.lane} lane.", fg="green")
        for line in (
            *(f"file  {path}" for path in request.spec.files),
            *(f"runs  {each}" for each in request.spec.verification),
        ):
            say(line)
    else:
        for fault in faults:
            say(f"✗ {fault}", fg="red")
    sys.exit(bool(faults))


@spec.command()
@file_argument
@click.option("--execute", is_flag=True, help="Run them, with your own rights. Exits 0 only when all pass.")
@workspace_option
@json_option
def verify(file: Path, execute: bool, workspace: Path | None, as_json: bool) -> None:
    """List a specification's verification commands."""
    context, commands = Context.of_process(), read_spec(file).spec.verification
    if not execute:
        print_json({"commands": commands}) if as_json else click.echo("\n".join(commands))
        return
    from orrery_engine.runs.checks import Checker

    unwind_when_told_to_end()
    checker, results = Checker(context, context.workspace(workspace), Path(os.devnull)), []
    for command in commands:
        with tempfile.NamedTemporaryFile() as output:
            result = checker.run(command, Path(output.name), confined=False)
        results.append(
            {"command": command, "exitCode": result.exit_code, "seconds": result.seconds, "tail": result.tail}
        )
        if not as_json:
            say(f"{'✓' if result.exit_code == 0 else '✗'} {command}  {result.ending}, {result.seconds:.1f}s")
            for line in printable_lines(result.tail) if result.exit_code != 0 else ():
                say(f"    {line}")
    passed = all(result["exitCode"] == 0 for result in results)
    if as_json:
        print_json({"commands": commands, "passed": passed, "results": results})
    sys.exit(not passed)


@spec.command("run")
@file_argument
@click.option("--client", help="Whose profile to use, if this workspace has several.")
@workspace_option
@click.option("--claim", "claims", metavar="PATH", multiple=True, help="A file of yours that will change meanwhile.")
@click.option("--detach", is_flag=True, help="Print the run's id and return. `orrery spec status` follows it.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. The commands run with your own rights.")
@json_option
def run_file(
    file: Path,
    client: str | None,
    workspace: Path | None,
    claims: tuple[str, ...],
    detach: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Take a specification through every gate, with launched workers. Exits 0 only when it is accepted."""
    from orrery_engine.cli.run_report import report
    from orrery_engine.cli.setup import wanted_by
    from orrery_engine.runs import driving, opening, verifying
    from orrery_engine.setup.profile import Asker

    context = Context.of_process()
    run = opening.prepare(context, wanted_by(context, workspace, client, None), read_spec(file), launch_all=True)
    confirm_run(context, run, yes=yes)
    run = opening.open_run(context, Asker.PERSON, run)
    if claims:
        verifying.claim(context, run.id, [posixpath.normpath(path) for path in claims])
    if not detach:
        see_through(context, run, as_json=as_json)
        return
    driving.detach(context, run, Asker.PERSON, attended=at_a_terminal())
    report(context, run.id, True) if as_json else say(
        f"{run.id} is under way. `orrery spec status {run.id}` follows it."
    )


@spec.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--since", type=click.IntRange(0), default=0, metavar="N", help="Leave out the first N lines of its log.")
@workspace_option
@json_option
def status(run_id: str | None, since: int, workspace: Path | None, as_json: bool) -> None:
    """Show a run's log and where it stands; by default the latest here. In JSON, `nextSince` is the next --since."""
    from orrery_engine.cli.run_report import report

    context = Context.of_process()
    found = [store.choose(context, run_id)] if run_id else store.latest(context, str(context.workspace(workspace)), 1)
    if not found:
        raise OrreryError("No run has been opened in this workspace.", "Start one with `orrery spec run FILE`.")
    lines = records.log_lines(context, found[0].id)
    if not as_json:
        click.echo("".join(f"{line}\n" for line in lines[since:]) + f"--since {len(lines)} shows what follows.\n")
    report(context, found[0].id, as_json, log=lines[since:], nextSince=len(lines))


def confirm_run(context: Context, run: Run, *, yes: bool) -> None:
    say_labelled(wording.preview_of(context, run), 8, err=True)
    if not yes:
        ask("The commands run with your own rights. Go ahead?")


def see_through(context: Context, run: Run, *, as_json: bool) -> None:
    from orrery_engine.cli.run_report import report
    from orrery_engine.runs import driving, gates, progress, verifying
    from orrery_engine.setup.profile import Asker

    show_news = Follower(context, run.id, len(records.log_lines(context, run.id)) if run.events else 0).show_news

    def settle(waiting: Run) -> bool:
        if not at_a_terminal():
            return False
        paths = gates.claimable(waiting)

        def still_waiting() -> list[str]:
            return gates.claimable(store.load(context, run.id))

        question = f"{listed(paths, 100)} changed outside the scope. Is that your doing?"
        if not confirm_unless(question, lambda: not still_waiting()):
            return confirm_unless("Undo it, then answer y to go on. n stops the run", lambda: not still_waiting())
        if still_waiting():
            verifying.claim(context, run.id, paths)
        return True

    unwind_when_told_to_end()
    try:
        run = driving.drive(context, Asker.PERSON, run.id, settle, show_news)
    except (KeyboardInterrupt, click.Abort):
        run = progress.stop(context, run.id, "interrupted by the user")
    show_news()
    click.echo(err=True)
    report(context, run.id, as_json)
    sys.exit(run.state is not State.ACCEPTED)
