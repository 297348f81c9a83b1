"""Runs a program in a real pseudo-terminal, and waits for text to reach it."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

ESCAPE = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")


class Terminal:
    def __init__(self, command, env, size=(200, 60), cwd=None):
        self._screen, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.output = bytearray()
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)),
            env={"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8", **env},
            cwd=cwd or env["HOME"],
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.wait_for_exit(10)
        finally:
            self.process.kill()
            os.close(self._screen)

    @property
    def text(self):
        return re.sub(r"[\s─│]+", " ", ESCAPE.sub(b"", self.output).decode(errors="replace"))

    def press(self, keys):
        os.write(self._screen, keys.encode())

    def wait_for(self, pattern, seconds=30):
        """The moment at which output from now on first matches."""
        start, deadline = len(self.output), time.perf_counter() + seconds
        while not re.search(pattern.encode(), ESCAPE.sub(b"", self.output[start:])):
            if not self._read(deadline):
                raise TimeoutError(f"{pattern!r} never appeared. Last output: {self.text[-1500:]}")
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.perf_counter() + seconds
        while self._read(deadline):
            pass

    def wait_for_exit(self, seconds=30):
        self.drain(seconds)
        return self.process.wait(seconds)

    def _read(self, deadline):
        left = deadline - time.perf_counter()
        if left <= 0 or not select.select([self._screen], [], [], left)[0]:
            return False
        try:
            chunk = os.read(self._screen, 1 << 20)
        except OSError:  # The program has closed the terminal.
            return False
        self.output += chunk
        return bool(chunk)
