"""Confinement on macOS."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from orrery_engine.runs.confinement.view import View

NETWORK = "has no network but this machine's own loopback, so it can reach any service that listens there"

_PROGRAM = "/usr/bin/sandbox-exec"
# Only named sysctls: kern.procargs2 would show the environment of the user's other processes.
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw." "machdep.cpu." "kern.os" "kern.max" "vm." "net.routetable.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.version" "kern.usrstack64" "sysctl.proc_cputype"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))
"""
_RULES = {
    "hidden": "(deny file-read* file-write* (subpath {}))",
    "read": "(allow file-read* (subpath {}))",
    "write": "(allow file-read* file-write* (subpath {}))",
    "protected": "(deny file-write* (subpath {}))",
    "fixed": "(deny file-write* (literal {}))",
    "sockets": "(allow network-bind network-inbound network-outbound (subpath {}))",
}


@cache
def obstacle() -> str | None:
    """Tries every kind of rule, so that one which this macOS rejects shows here and not as a failed check."""
    argv = [*_arguments([(kind, Path("/var/empty")) for kind in _RULES]), "/bin/sh", "-c", ":"]
    try:
        probe = subprocess.run(argv, env={}, cwd="/", input="", capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"Seatbelt does not start: {error}"
    return f"Seatbelt fails: {' '.join(probe.stderr.split())}" if probe.returncode else None


@contextmanager
def wrapper(view: View, private: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    # In /tmp, because the path of a socket is limited to 104 bytes.
    with tempfile.TemporaryDirectory(prefix="orrery-", dir="/tmp", ignore_cleanup_errors=True) as name:
        temporary = Path(name).resolve()
        parents = {parent for path in (*view.protected, *view.protected_links) for parent in path.parents}
        rules: list[tuple[str, Path]] = [(access, path) for path, access in sorted(view.layers.items())]
        rules += [("write", temporary), ("sockets", temporary), *(("protected", path) for path in view.protected)]
        # Or the command could leave a link in place of a folder that the next one is allowed to write.
        roots = {path for access, path in rules if access == "write"}
        rules += [("fixed", path) for path in sorted(parents | roots | view.protected_links)]
        enter = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(view.workspace)]
        # Tools take a home folder that refuses them for an error, so they get an empty one.
        yield [*_arguments(rules), *enter], {"HOME": str(temporary), "TMPDIR": str(temporary)}


def _arguments(rules: list[tuple[str, Path]]) -> list[str]:
    """The last rule that matches decides. Metadata stays readable, or no path into a hidden folder would resolve."""
    lines = [_RULES[kind].format(f'(param "P{number}")') for number, (kind, _) in enumerate(rules)]
    parameters = [f"-DP{number}={path}" for number, (_, path) in enumerate(rules)]
    return [_PROGRAM, "-p", "\n".join([_BASE, *lines, "(allow file-read-metadata)"]), *parameters, "--"]
