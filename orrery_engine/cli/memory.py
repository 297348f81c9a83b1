"""`orrery memory`."""

import sys
from pathlib import Path

import click
import msgspec

from orrery_engine.cli.options import json_option, output_option, print_json, refuse_to_replace, workspace_option
from orrery_engine.cli.talking import ask, confirm_options, say
from orrery_engine.core.context import Context
from orrery_engine.core.text import listed, plural, printable_lines
from orrery_engine.memory import notes, settings
from orrery_engine.memory.document import document
from orrery_engine.memory.entries import LARGEST_FILE


@click.group()
def memory() -> None:
    """One memory for each project, the same from every host."""


@memory.command()
@workspace_option
@json_option
def read(workspace: Path | None, as_json: bool) -> None:
    """Print it as a model reads it."""
    context = Context.of_process()
    loaded = notes.load(context, context.workspace(workspace))
    reading = notes.read(context, loaded)
    if as_json:
        print_json(msgspec.to_builtins(reading) | {"project": loaded.found.project.id, "skipped": loaded.skipped})
        return
    if loaded.current:
        click.echo(reading.memory, nl=False)
    else:
        say("Nothing is remembered here yet. Add something with `orrery memory write TEXT`.")
    if loaded.skipped:
        say(f"Skipped, since they are not entries, not UTF-8 or too long: {listed(loaded.skipped)}", err=True)
    if reading.omitted:
        say(f"{reading.omitted:,} more did not fit. `orrery memory export` has them all.", err=True)
    if reading.should_consolidate:
        say(f"To replace these with one: orrery memory write --supersedes {reading.token} SUMMARY", err=True)


@memory.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--supersedes", metavar="TOKEN", help="Replace the entries that the read with this token showed.")
@workspace_option
@json_option
def write(words: tuple[str, ...], supersedes: str | None, workspace: Path | None, as_json: bool) -> None:
    """Add an entry: TEXT, or else standard input."""
    if not words and sys.stdin.isatty():
        raise click.UsageError("Give the text, or pipe it in.")
    piped = words in ((), ("-",))
    text = sys.stdin.buffer.read(LARGEST_FILE).decode(errors="surrogateescape") if piped else " ".join(words)
    context = Context.of_process()
    entry = notes.write(context, context.workspace(workspace), text, token=supersedes)
    if as_json:
        print_json(entry)
    else:
        replaced = f", in place of {plural(len(entry.supersedes), 'entry', 'entries')}" if entry.supersedes else ""
        say(f"Remembered{replaced}.")


@memory.command()
@click.argument("words", nargs=-1, required=True)
@workspace_option
@confirm_options
def forget(words: tuple[str, ...], workspace: Path | None, yes: bool, as_json: bool) -> None:
    """Delete the one entry that holds these WORDS, or has this id."""
    context = Context.of_process()
    loaded = notes.load(context, root := context.workspace(workspace))
    entry = notes.holding(loaded, " ".join(words))
    if not yes:
        click.echo("\n".join(printable_lines(entry.text)), err=True)
        ask(notes.forgetting_question(loaded, entry))
    notes.forget(context, root, entry)
    print_json(entry) if as_json else say(f"Forgotten. {notes.what_returns(entry)}".strip())


@memory.command()
@output_option("Write it to this file.")
@click.option("--superseded", is_flag=True, help="Also the entries that were consolidated.")
@workspace_option
@json_option
def export(output: Path | None, force: bool, superseded: bool, workspace: Path | None, as_json: bool) -> None:
    """Print all of it as one MEMORY.md, however long."""
    refuse_to_replace(output, force)
    context = Context.of_process()
    loaded = notes.load(context, context.workspace(workspace))
    entries = loaded.current + loaded.superseded * superseded
    content = msgspec.json.encode(entries) + b"\n" if as_json else document(loaded.found.project.name, entries).encode()
    if output:
        output.write_bytes(content)
        say(f"Wrote {plural(len(entries), 'entry', 'entries')} to {output}.", err=as_json)
    else:
        click.echo(content, nl=False)


@memory.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--reset", is_flag=True, help="Move it back to Orrery's own folder.")
@json_option
def storage(folder: Path | None, reset: bool, as_json: bool) -> None:
    """Show where every project's memory is kept, or move it to DIR."""
    from orrery_engine.memory.storage import move

    if folder and reset:
        raise click.UsageError("Give either DIR or --reset.")
    context = Context.of_process()
    moved = move(context, folder) if folder or reset else 0
    chosen = settings.load(context)
    store = settings.shared_store(context, chosen)
    if as_json:
        print_json({"storage": str(store), "default": chosen.storage is None, "moved": moved})
    else:
        say(f"Moved {plural(moved, 'file')}. " * bool(moved) + f"The memory is kept in {context.abbreviate(store)}.")
