"""The entry point. A subcommand is imported only when it is called."""

import gc
import os
import sys
from importlib import import_module

import click

from orrery_engine import __version__
from orrery_engine.core.errors import BadArgumentError, explain
from orrery_engine.core.text import printable

COMMANDS = {  # Command: module.
    **{name: name for name in ("approvals", "gate", "lanes", "mcp", "names", "prove", "spec", "surface")},
    **dict.fromkeys(("runs", "jobs"), "runs"),
    **dict.fromkeys(("install", "uninstall", "reset", "repair", "adopt", "forget", "refresh"), "setup"),
    **dict.fromkeys(("connect", "disconnect"), "connect"),
    **dict.fromkeys(("doctor", "plan"), "diagnostics"),
    **{name: name for name in ("account", "sandbox", "memory", "sync", "delegate", "magi")},
    **dict.fromkeys(("enter", "exit", "which", "shell-init"), "shell"),
    **dict.fromkeys(("run", "sessions", "resume", "phantom"), "sessions"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        defined = vars(import_module(f"orrery_engine.cli.{COMMANDS[cmd_name]}")).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="orrery")
def orrery() -> None:
    """Prove which model each coding subagent really ran. `orrery-tui` shows the same, live.

    Exit 0 is success, 1 a refusal or a failed gate, 2 a usage error.
    """


def run(command: click.Command) -> None:
    """Run a command so that no traceback reaches the user."""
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
        run(orrery)
    finally:
        gc.freeze()  # Spares the same walk at exit.
