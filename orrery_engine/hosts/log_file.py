"""Opens a log, whether or not its host has compressed it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase

COMPRESSED = ".zst"


class CompressionError(OSError):
    pass


@contextmanager
def open_log(path: str) -> Iterator[BufferedIOBase]:
    # A pipe with a log's name would block an ordinary open for ever.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as log:
        if not path.endswith(COMPRESSED):
            yield log
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            with zstd.open(log) as plain:
                yield plain
        except (zstd.ZstdError, EOFError):
            raise CompressionError("the compressed log is cut short or damaged") from None
