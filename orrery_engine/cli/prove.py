"""`orrery prove`."""

import re
import sys

import click

from orrery_engine.cli.options import json_option, print_json
from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError
from orrery_engine.core.pins import Pin
from orrery_engine.evidence import prove as engine
from orrery_engine.evidence.proof import Status


def _not_blank(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    # An unset shell variable must not turn a check off.
    if value is not None and not value.strip():
        raise click.BadParameter("It is empty. Give a value, or leave the option out.")
    return value


@click.command()
@click.argument("worker_id", metavar="ID")
@click.option("--role", callback=_not_blank, help="The role id that it must have had.")
@click.option("--model", callback=_not_blank, help="The exact model id that it must have run on.")
@click.option("--effort", callback=_not_blank, help="The effort that it must have run at.")
@click.option("--review", is_flag=True, help="It must also be fresh, have written nothing, and give one verdict.")
@json_option
def prove(worker_id: str, role: str | None, model: str | None, effort: str | None, review: bool, as_json: bool) -> None:
    """Hold a pin against every turn in a worker's log. Exits 0 only when it is proven.

    ID is a worker's or a headless session's id, or six or more characters from its start or end.
    What the options leave out comes from the role file that the host would load.
    """
    context = Context.of_process()
    if re.fullmatch("r[0-9a-f]{8}", worker_id):
        raise BadArgumentError(f"{worker_id} is a run, not a worker.", f"`orrery runs {worker_id}` shows its proofs.")
    proof = engine.prove(context, worker_id, Pin(role, model, effort), review=review)
    if as_json:
        print_json(proof)
    else:
        from orrery_engine.cli.tables import print_proof

        print_proof(context, proof)
    sys.exit(0 if proof.status is Status.PROVEN else 1)
