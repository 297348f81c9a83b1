"""The one way in for paths, the environment and the clock."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import msgspec
from msgspec import Struct, structs

from orrery_engine.core.errors import OrreryError

WORKER_VARIABLE = "ORRERY_WORKER"  # Set for every launched host, and so for whatever it runs.
CHOICE_VARIABLE = "ORRERY_CHOICE"  # The sandbox and the accounts that are in use.
# What that choice replaced or cleared. Hosts hide a variable with such a name from the commands that they run.
DISPLACED_VARIABLE = "ORRERY_DISPLACED_SECRETS"
ORIGIN_VARIABLE = "ORRERY_ORIGIN"  # The same for the variables that name config folders, which nothing may hide.
CHOICE_VARIABLES = (CHOICE_VARIABLE, DISPLACED_VARIABLE, ORIGIN_VARIABLE)
ACCOUNTS, SANDBOXES = "accounts", "sandboxes"  # In the state folder.
ISOLATED = "conversations"  # There too: a folder for each sandbox that keeps its conversations apart.


def system_clock() -> datetime:
    return datetime.now(UTC)


class Context(Struct, frozen=True):
    env: Mapping[str, str]
    home: Path
    cwd: Path
    state: Path
    now: Callable[[], datetime] = system_clock

    @classmethod
    def of_process(cls) -> "Context":
        try:
            cwd = Path.cwd()
        except FileNotFoundError:
            raise OrreryError("The current folder no longer exists.", "Change to one that does.") from None
        if chosen := os.environ.get("ORRERY_HOME"):
            state = cwd / Path(chosen).expanduser()
        else:
            from platformdirs import user_data_path

            state = user_data_path("orrery", appauthor=False)
        return cls(dict(os.environ), Path.home(), cwd, state)

    @classmethod
    def inside(cls, home: Path, now: Callable[[], datetime] = system_clock) -> "Context":
        """A context that sees nothing outside `home`."""
        return cls({}, home, home, home / "orrery", now)

    def child_env(self) -> dict[str, str]:
        """The environment in which `of_process` gives this context again."""
        return {**self.env, "HOME": str(self.home), "ORRERY_HOME": str(self.state)}

    def at_origin(self) -> "Context":
        """This context as it was before any account or sandbox was chosen."""
        # A folder of Orrery's is never origin, even if a host or a person has passed on nothing but its path.
        ours = (f"{self.state}/{ACCOUNTS}/", f"{self.state}/{SANDBOXES}/")
        env: dict[str, str | None] = {name: value for name, value in self.env.items() if not value.startswith(ours)}
        for record in self.env.keys() & {DISPLACED_VARIABLE, ORIGIN_VARIABLE}:
            with suppress(ValueError):
                before = msgspec.json.decode(self.env[record], type=dict[str, str | None])
                env |= {name: value and unquote(value, errors="surrogateescape") for name, value in before.items()}
        kept = {name: value for name, value in env.items() if value is not None and name not in CHOICE_VARIABLES}
        return structs.replace(self, env=kept)

    def isolated_folders(self) -> list[Path]:
        try:
            return sorted((self.state / ISOLATED).iterdir())
        except OSError:
            return []

    def refuse_launched_worker(self) -> None:
        if WORKER_VARIABLE in self.env:
            raise OrreryError("A worker that Orrery launched cannot use Orrery to go further.", "Finish the task.")

    def private_folder(self, *steps: str) -> Path:
        """A folder in the state folder, made if need be."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.state.joinpath(*steps)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def folder(self, variable: str, default: str) -> Path:
        """The folder that an environment variable names, else `default` below the home folder."""
        chosen = self.env.get(variable)
        return self.cwd / chosen if chosen else self.home / default

    def find_program(self, name: str) -> str | None:
        from shutil import which

        return which(name, path=self.env.get("PATH", ""))

    def workspace(self, chosen: Path | None = None) -> Path:
        """The folder chosen, else the enclosing git root, else the current folder."""
        if chosen is not None:
            return (self.cwd / chosen).resolve()
        return up_to_git_root(self.cwd.resolve())[-1]

    def abbreviate(self, path: str | Path) -> str:
        return str("~" / Path(path).relative_to(self.home) if Path(path).is_relative_to(self.home) else path)


def require_folder(workspace: Path) -> None:
    """It may have moved under a dashboard or a server that has been open for long."""
    if not workspace.is_dir():
        raise OrreryError(f"{workspace} is gone.", "Put it back, or run `orrery adopt` where it is now.")


def up_to_git_root(folder: Path) -> list[Path]:
    """`folder` and its parents as far as the git root; outside a repository, `folder` alone."""
    chain = [folder, *folder.parents]
    depth = next((n for n, step in enumerate(chain) if is_git_root(step)), 0)
    return chain[: depth + 1]


def is_git_root(folder: Path) -> bool:
    """An empty `.git` is none: Codex's sandbox leaves one in /tmp."""
    return os.path.exists(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")
