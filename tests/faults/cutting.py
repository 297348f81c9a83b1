"""Cuts Orrery short at its Nth change to the disk, counted across all its processes."""

import errno
import os
import signal
import sys
from pathlib import Path

FAULTS = ("kill", "full disk")
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.symlink", "os.link", "sqlite3.connect")


class Cut:
    def __init__(self, home, step, fault):
        self._step, self._tally = step, home.parent / "steps"
        self._tally.write_text("")
        path = os.pathsep.join(map(str, (Path(__file__).with_name("site"), Path(__file__).parents[2])))
        self.env = {"PYTHONPATH": path, "CUT": "\n".join(map(str, (home, self._tally, step, fault)))}

    @property
    def was_reached(self):
        return self._tally.stat().st_size > self._step


def arm(env=os.environ):
    """A kill ends the one process that takes that step. A full disk refuses it and every later one."""
    home, tally, step, fault = env["CUT"].split("\n")
    counter, last = os.open(tally, os.O_WRONLY | os.O_APPEND), [None]

    def is_a_step(event, arguments):
        """Not scratch files, a folder that exists, or a look at the ledger with nothing changed since the last."""
        if not (event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
            return False
        if event == "os.remove" and arguments[0] in ("auth.json", "private.jsonl"):  # In the middle of an rmtree.
            return True
        path = str(arguments[1 if event == "os.symlink" else 0])
        if not path.startswith(home) or path.startswith(f"{home}/tmp") or (event == "os.mkdir" and os.path.isdir(path)):
            return False
        last.append(os.stat(path).st_mtime_ns if event == "sqlite3.connect" else object())
        return last[-1] != last[-2]

    def watch(event, arguments):
        if is_a_step(event, arguments):
            os.write(counter, b".")
            beyond = os.lseek(counter, 0, os.SEEK_CUR) - 1 - int(step)
            if fault == "kill" and beyond == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            if fault != "kill" and beyond >= 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(watch)
