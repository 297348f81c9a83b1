"""What a command needs from the folders that are hidden from it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from orrery_engine.core.context import Context

_MOVABLE = {
    "PYENV_ROOT": ".pyenv",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "UV_TOOL_DIR": ".local/share/uv/tools",
    "PIPX_HOME": ".local/share/pipx",
    "NVM_DIR": ".nvm",
    "FNM_DIR": ".local/share/fnm",
    "VOLTA_HOME": ".volta",
    "COREPACK_HOME": ".cache/node/corepack",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "RUSTUP_HOME": ".rustup",
    "CARGO_HOME": ".cargo",
    "GOMODCACHE": "go/pkg/mod",
    "JAVA_HOME": ".sdkman/candidates/java/current",
}
_FIXED = (".local/lib", ".local/pipx", ".tool-versions")
_BESIDE_PROGRAMS = ("bin", "lib", "lib64", "libexec", "include", "versions", "version", "plugins")
_INSTALLATION_MARKS = ("pyvenv.cfg", "conda-meta", "Cellar", "pkg/tool", "lib/jvm.cfg")


def toolchain_variables(context: Context) -> dict[str, str]:
    folders = {name: context.folder(name, default) for name, default in _MOVABLE.items()}
    return {name: str(folder) for name, folder in folders.items() if os.path.isdir(folder)}


def managed_toolchains(context: Context) -> Iterator[Path]:
    yield from (context.home / name for name in _FIXED)
    for name, folder in toolchain_variables(context).items():
        # Cargo keeps its tokens beside these.
        yield from (Path(folder, part) for part in (("bin", "registry", "git") if name == "CARGO_HOME" else ("",)))


def needed_by_programs(folder: Path) -> Iterator[Path]:
    """A folder on PATH, with the installations that it belongs to and links to."""
    yield from _installation(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        links = [entry.path for entry in entries if entry.is_symlink() and "/" in os.readlink(entry)]
        yield from map(Path, links)
        for target in {Path(os.path.realpath(link)).parent for link in links}:
            if target.name == "bin":
                yield from _installation(target)


def base_interpreter(environment: Path) -> list[Path]:
    """An agent can point this link anywhere, so it counts only if it leads to a real Python."""
    link = environment / "bin/python"
    program = Path(os.path.realpath(link))
    is_python = program.name.startswith(("python", "pypy")) and program.parent.name == "bin"
    return [link, *_installation(program.parent)] if is_python and any(program.parents[1].glob("lib*/*/os.py")) else []


def _installation(programs: Path) -> list[Path]:
    prefix = programs.parent
    if programs.name not in ("bin", "shims"):
        return [programs]
    if any(os.path.exists(f"{prefix}/{mark}") for mark in _INSTALLATION_MARKS):
        return [programs, prefix]
    return [programs, *(prefix / name for name in _BESIDE_PROGRAMS if os.path.exists(f"{prefix}/{name}"))]
