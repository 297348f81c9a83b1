"""Runs a check so that it is no way out of the host's sandbox."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.runs.confinement import bubblewrap, seatbelt
from orrery_engine.runs.confinement.toolchains import toolchain_variables
from orrery_engine.runs.confinement.view import view_of

__all__ = ["confined", "describe", "is_available"]

_BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap
# No LD_* or DYLD_*: they would act on the confining program itself, before anything is confined.
_INHERITED = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "CI", "NO_COLOR")
_SELECTORS = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "UV_PROJECT_ENVIRONMENT")
_OFFLINE = {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "npm_config_offline": "true", "CARGO_NET_OFFLINE": "true"}
# The user's own git settings are hidden, and a test that commits needs a name. As system settings these yield to any.
_GIT_SETTINGS = "[user]\nname = Orrery check\nemail = check@orrery.invalid\n[include]\npath = /etc/gitconfig\n"


def is_available(context: Context) -> bool:
    return _BACKEND.obstacle() is None


def describe(context: Context) -> str:
    """One sentence for an approval prompt."""
    if obstacle := _BACKEND.obstacle():
        return f"There is no confinement here ({obstacle}), so the command runs with all your rights."
    return (
        "The command can write only to the workspace (not to .git or host configuration), a temporary folder and a "
        f"private cache, reads only toolchains from your home folder, inherits no secrets, and {_BACKEND.NETWORK}."
    )


@contextmanager
def confined(
    context: Context, workspace: Path, command: str, read_only: Collection[Path] = ()
) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The argv and the whole environment. One at a time in a workspace; let the process end before leaving."""
    if obstacle := _BACKEND.obstacle():
        raise OrreryError(
            f"The command cannot be confined: {obstacle}.",
            "Mend that, or let it run unconfined with `orrery approvals grant --check CMD --wide`.",
        )
    workspace = workspace.resolve()
    if context.home.resolve().is_relative_to(workspace) or context.state.resolve() == workspace:
        raise OrreryError(f"{workspace} holds your home folder or is Orrery's own.", "Choose a project's folder.")
    cache = context.private_folder("cache", hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16], "files").resolve()
    private = cache.parent
    git_settings = private / "gitconfig"
    git_settings.write_text(_GIT_SETTINGS)
    env = {
        "PATH": os.defpath,
        **{name: context.env[name] for name in (*_INHERITED, *_SELECTORS) if name in context.env},
        **toolchain_variables(context),
        **_OFFLINE,
        "HOME": str(context.home.resolve()),
        "XDG_CACHE_HOME": str(cache),
        "GOCACHE": str(cache / "go-build"),
        "npm_config_cache": str(cache / "npm"),
        "GIT_CONFIG_SYSTEM": str(git_settings),
    }
    view = view_of(context, workspace, read_only, cache, git_settings)
    with _BACKEND.wrapper(view, private) as (argv, own_env):
        yield [*argv, "/bin/sh", "-c", command], env | own_env
