"""The command group. A subcommand is imported only when it is called."""

from importlib import import_module

import click

from orrery_engine import __version__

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
_CHANGE_SETTINGS = ("connect", "disconnect", "refresh", "repair", "reset")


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


@orrery.result_callback()
def _carry_to_accounts(_: object) -> None:
    if click.get_current_context().invoked_subcommand in _CHANGE_SETTINGS:
        from orrery_engine.accounts.managing import carry_over
        from orrery_engine.core.context import Context

        carry_over(Context.of_process())
