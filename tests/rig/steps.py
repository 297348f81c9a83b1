"""What a scripted model can do, in words that fit every host.

A script maps an actor to its steps. The top-level session is "parent"; a `Delegate` names each other actor.
A session that Orrery launches is named by its model id.
An actor that runs out of steps says "Done.", unless its last step is a `Fail`, which lasts.
"""

from dataclasses import dataclass, field

PARENT = "parent"


def marker(actor):
    """Text that routes a prompt to `actor`, for prompts that no `Delegate` step spells out."""
    return f"[actor:{actor}]"


def recall(pattern):
    """A placeholder for group 1 of the last match in the actor's tool results, such as an id that the host made up."""
    return f"<<recall {pattern}>>"


@dataclass(frozen=True, kw_only=True)
class Step:
    served_as: str | None = None  # the model that the server claims to be
    delay: float = 0
    tokens: tuple[int, int] = (1000, 50)  # input, output


@dataclass(frozen=True)
class Say(Step):
    """Ends the turn."""

    text: str


@dataclass(frozen=True)
class Shell(Step):
    command: str


@dataclass(frozen=True)
class Read(Step):
    path: str


@dataclass(frozen=True)
class Write(Step):
    """Creates a file with the host's own edit tool."""

    path: str
    text: str


@dataclass(frozen=True)
class Delegate(Step):
    """Starts a worker and waits for it. Without a role, the host's general-purpose agent is used."""

    role: str | None
    actor: str = "worker"
    title: str = "job"
    prompt: str | None = None  # requests are routed by it, so it must be unique in the script
    model: str | None = None
    effort: str | None = None
    background: bool = False
    fork: bool = False

    @property
    def task(self):
        return self.prompt or f"Do the task. {marker(self.actor)}"


@dataclass(frozen=True)
class FollowUp(Step):
    """Gives the latest worker another turn and waits for it. Codex finds the worker by `title`."""

    text: str
    title: str = "job"


@dataclass(frozen=True)
class Call(Step):
    """A tool call exactly as given. A string in place of the arguments calls a free-form tool."""

    tool: str
    arguments: dict | str = field(default_factory=dict)
    namespace: str | None = None


@dataclass(frozen=True)
class Fail(Step):
    status: int


@dataclass(frozen=True)
class Kill(Step):
    """The host gets SIGKILL while it waits for this answer."""
