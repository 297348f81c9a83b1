"""Starts a follower and listens to it."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from orrery_engine.core.context import Context
from orrery_engine.evidence.pulse import Pulse


async def pulses(context: Context, workspace: Path) -> AsyncGenerator[Pulse, None]:
    """The last pulse carries a failure. Closing the generator ends the follower."""
    # -P keeps the project's own files off the import path.
    command = [sys.executable, "-P", "-m", "orrery_engine.evidence.follow", str(workspace), str(os.getpid())]
    lines = asyncio.StreamReader(limit=2**24)
    with Popen(
        command,
        cwd=context.cwd,
        env=context.child_env(),
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=DEVNULL,
        process_group=0,
    ) as follower:
        try:
            loop = asyncio.get_running_loop()
            pipe, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), follower.stdout)
            try:
                async for line in lines:
                    pulse = msgspec.json.decode(line, type=Pulse)
                    yield pulse
                    if pulse.failure:
                        return
            finally:
                pipe.close()
            yield Pulse(failure="The process that reads the logs has ended. `orrery lanes` may show why.")
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(follower.pid, signal.SIGKILL)  # Safe at any point: the index changes in transactions.
