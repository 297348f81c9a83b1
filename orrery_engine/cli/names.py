"""`orrery names`."""

import click

from orrery_engine.cli.options import json_option, print_json
from orrery_engine.core.context import Context
from orrery_engine.core.pins import Pin
from orrery_engine.core.text import printable
from orrery_engine.evidence.names import AcceptedName, accept_name, accepted_names, forget_name
from orrery_engine.evidence.prove import prove
from orrery_engine.setup.surface import require_approved


@click.group()
def names() -> None:
    """Accept a server's own name for a pinned model."""


@names.command("list")
@json_option
def list_names(as_json: bool) -> None:
    """List the accepted names."""
    _report(accepted_names(Context.of_process()), "counts as", as_json)


@names.command()
@click.argument("worker_id", metavar="ID")
@click.option("--model", help="The pin, if no role file holds it.")
@json_option
def accept(worker_id: str, model: str | None, as_json: bool) -> None:
    """Accept the name that the server gave this worker, for its pin on its host."""
    context = Context.of_process()
    require_approved(context)
    _report([accept_name(context, prove(context, worker_id, Pin(model=model)))], "now counts as", as_json)


@names.command()
@click.argument("served", metavar="NAME")
@json_option
def forget(served: str, as_json: bool) -> None:
    """Make an accepted name a mismatch again."""
    _report(forget_name(Context.of_process(), served), "no longer counts as", as_json)


def _report(entries: list[AcceptedName], relation: str, as_json: bool) -> None:
    if as_json:
        print_json(entries)
        return
    lines = [f"On {name.host}, {name.served} {relation} {name.pinned}." for name in entries]
    click.echo("\n".join(map(printable, lines)) or "No name has been accepted.")
