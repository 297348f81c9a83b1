"""Runs one check command, with limits on its time and on the output that is kept."""

import time
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.jobs.processes import child, output_of
from orrery_engine.runs import confinement
from orrery_engine.runs.progress import limit
from orrery_engine.runs.records import CheckResult

TAIL_BYTES = 4000


class Checker:
    """For one round of commands, which share a limit on their time."""

    def __init__(self, context: Context, folder: Path, roster: Path, read_only: Collection[Path] = ()) -> None:
        self._context, self._folder, self._roster, self._read_only = context, folder, roster, read_only
        self._deadline = time.monotonic() + limit(context, "ORRERY_ALL_CHECKS_SECONDS")

    def run(self, command: str, output: Path, *, confined: bool) -> CheckResult:
        context, started = self._context, time.monotonic()
        seconds = min(limit(context, "ORRERY_CHECK_SECONDS"), self._deadline - started)
        kept = _Bounded(limit(context, "ORRERY_CHECK_BYTES"))
        plain = nullcontext((["/bin/sh", "-c", command], dict(context.env)))
        with (
            confinement.confined(context, self._folder, command, self._read_only) if confined else plain as (
                words,
                env,
            ),
            child(words, env, str(self._folder), self._roster) as process,
        ):
            try:
                for chunk in output_of(process, seconds):
                    kept.add(chunk)
                exit_code = process.returncode
            except TimeoutError:
                exit_code = None
        text = kept.whole()
        output.write_bytes(text)
        return CheckResult(
            command=command,
            exit_code=exit_code,
            seconds=round(time.monotonic() - started, 3),
            confined=confined,
            tail=text[-TAIL_BYTES:].decode(errors="replace"),
            output=str(output),
        )


class _Bounded:
    """The start and, longer, the end."""

    def __init__(self, most: int) -> None:
        self._most, self._kept, self._dropped = most, bytearray(), 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if len(self._kept) > 2 * self._most:
            self._trim()

    def whole(self) -> bytes:
        self._trim()
        cut = self._most // 4
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return bytes(self._kept[:cut] + gap + self._kept[cut:])

    def _trim(self) -> None:
        excess, cut = max(0, len(self._kept) - self._most), self._most // 4
        del self._kept[cut : cut + excess]
        self._dropped += excess
