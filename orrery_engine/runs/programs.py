"""Refuses a check that no worker could make pass, since each round of trying costs tokens."""

import os
import re
import subprocess
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError

_PROGRAM_NAME = re.compile(r"\w[\w.+-]*")


def require_programs(context: Context, workspace: Path, commands: list[str]) -> None:
    """A missing program may yet come from an earlier check, or from the work, where PATH leads into the workspace."""
    folders = [workspace / entry for entry in context.env.get("PATH", "").split(os.pathsep)]
    work_can_add_one = any(folder.is_relative_to(workspace) for folder in folders)
    for number, command in enumerate(commands):
        name = command.split()[0]
        if not _PROGRAM_NAME.fullmatch(name) or context.find_program(name) or _shell_knows(context, workspace, name):
            continue
        meant = _same_letters(name, folders)
        if meant or not (number or work_can_add_one):
            cure = f"Did you mean {meant}? If not, give its path." if meant else "Install it, or mend the command."
            raise OrreryError(f"The check `{command}` cannot run: no `{name}` is on PATH.", cure)


def _shell_knows(context: Context, workspace: Path, name: str) -> bool:
    question = ["/bin/sh", "-c", 'command -v "$0"', name]
    return subprocess.run(question, env=context.env, cwd=workspace, capture_output=True).returncode == 0


def _same_letters(name: str, folders: list[Path]) -> str | None:
    """A long name with its letters swapped is a slip of the fingers."""
    programs = (path.name for folder in folders for path in folder.glob("*")) if len(name) > 4 else ()
    return next((program for program in programs if sorted(program) == sorted(name)), None)
