"""The `orrery-tui` command."""

import gc
import sys
from pathlib import Path

import click

from orrery_engine import __version__
from orrery_engine.cli.main import run
from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("workspace", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--all", "everywhere", is_flag=True, help="Show every workspace.")
@click.option("--demo", is_flag=True, help="Replay a recorded story in a temporary home.")
@click.version_option(__version__, prog_name="orrery-tui")
def dashboard(workspace: Path | None, everywhere: bool, demo: bool) -> None:
    """Show, live, every subagent that your hosts run: what was pinned, what ran, and whether to trust it.

    WORKSPACE is the project folder. Default: the enclosing git root, else the current folder.
    """
    if not sys.stdin.isatty():
        raise OrreryError("The dashboard needs a terminal.", "In a script, use `orrery lanes --json`.")
    from orrery_tui.app import OrreryApp

    context = Context.of_process()
    app = OrreryApp(context, context.workspace(workspace), everywhere=everywhere, demo=demo)
    app.run()
    sys.exit(app.return_code)


def main() -> None:
    gc.set_threshold(200_000)  # The default has the collector walk every module several times before the first frame.
    run(dashboard)
