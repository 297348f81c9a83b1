"""The command group. A subcommand is imported only when it is called."""

from importlib import import_module

import click

from orrery_engine import __version__

SECTIONS = {  # Each command is in the module of its own name, unless another follows a colon.
    "Proofs": "lanes prove names",
    "Runs": "spec runs gate approvals jobs:runs",
    "Across vendors": "delegate magi memory sync",
    "Accounts and sessions": "account sandbox enter:shell exit:shell which:shell shell-init:shell "
    "run:sessions sessions resume:sessions phantom:sessions",
    "Setup": "install:setup connect doctor:diagnostics plan:diagnostics surface repair:setup adopt:setup "
    "refresh:setup forget:setup disconnect:connect uninstall:setup reset:setup mcp",
}
COMMANDS = {word.partition(":")[0]: word.rpartition(":")[2] for words in SECTIONS.values() for word in words.split()}
_CHANGE_SETTINGS = ("connect", "disconnect", "refresh", "repair", "reset")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, words in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, word.partition(":")[0]) for word in words.split()))
            with formatter.section(section):
                formatter.write_dl(
                    [(f"{each.name:10}", each.get_short_help_str(formatter.width - 15)) for each in commands]
                )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        defined = vars(import_module(f"orrery_engine.cli.{COMMANDS[cmd_name]}")).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="orrery")
def orrery() -> None:
    """Check what coding agents delegate: the model, the scope, the tests and the review. `orrery-tui` shows it live.

    Exit 0 is success, 1 a refusal or a failed gate, 2 a usage error.
    """


@orrery.result_callback()
def _carry_to_accounts(_: object) -> None:
    if click.get_current_context().invoked_subcommand in _CHANGE_SETTINGS:
        from orrery_engine.accounts.managing import carry_over
        from orrery_engine.core.context import Context

        carry_over(Context.of_process())
