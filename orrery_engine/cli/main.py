"""The entry point. It imports next to nothing, since every new shell runs `shell-init`."""

import gc
import os
import sys
from collections.abc import Callable

from orrery_engine.cli import shell_scripts


def run(command: Callable[[], object]) -> None:
    """Run a command so that no traceback reaches the user."""
    import click

    from orrery_engine.core.errors import BadArgumentError, explain
    from orrery_engine.core.text import printable

    try:
        command()
    except Exception as error:
        if os.environ.get("ORRERY_DEBUG"):
            raise
        click.echo(f"Error: {printable(explain(error))}", err=True)
        sys.exit(2 if isinstance(error, BadArgumentError) else 1)


def main() -> None:
    # The default threshold has the collector walk every imported module several times during start-up.
    gc.set_threshold(100_000)
    try:
        match sys.argv[1:]:
            case ["shell-init", shell] if shell in shell_scripts.SHELLS:
                sys.stdout.buffer.write(shell_scripts.setup(shell))
            case [shell_scripts.COMPLETE, *words, incomplete]:
                from orrery_engine.cli.completion import complete

                run(lambda: complete(words, incomplete))
            case _:
                from orrery_engine.cli.group import orrery

                run(orrery)
    finally:
        gc.freeze()  # Spares the same walk at exit.
