"""What a tool would ask the user, through the host's elicitation prompt."""

from collections.abc import Callable


class Question(Exception):  # noqa: N818 - it is no error
    """After a yes the call is made again. Otherwise its result, or its refusal, is `otherwise`."""

    def __init__(self, text: str, on_yes: Callable[[], object], otherwise: object) -> None:
        super().__init__(text)
        self.text, self.on_yes, self.otherwise = text, on_yes, otherwise
