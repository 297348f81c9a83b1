"""Failures that a person is meant to read."""


class OrreryError(Exception):
    """Names the cause and the next step."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}".rstrip()


class BadArgumentError(OrreryError):
    """The caller asked wrongly, as opposed to being refused."""


def explain(error: BaseException) -> str:
    """What to tell a person about any failure, in place of a traceback."""
    if isinstance(error, OrreryError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the free space, then try again."
    return f"Unexpected {type(error).__name__}: {error}. This is a fault in Orrery; please report it."
