"""Pins, and the ways in which a worker can lose one."""

from enum import StrEnum

from msgspec import Struct


class Pin(Struct, frozen=True, gc=False):
    """What must have run. A field that is None is not checked; without a model there is no pin."""

    role: str | None = None
    model: str | None = None
    effort: str | None = None
    source: str | None = None


class Slip(StrEnum):
    """How a pin was lost, as far as a log can tell. Each host has its own causes for these."""

    NO_ROLE = "no-role"
    PARENT_SET_MODEL = "parent-set-model"
    PARENT_SET_EFFORT = "parent-set-effort"
    MODEL = "model"
    EFFORT = "effort"
    DRIFT = "drift"
    HEADLESS = "headless"
    SERVER = "server"
    HANDOFF = "handoff"
    FORK = "fork"
    WROTE = "wrote"


class Advice(Struct, frozen=True):
    cause: str
    cure: str


class ReadOnly(StrEnum):
    """What keeps a reviewer from writing, weakest first."""

    PROMPT_ONLY = "prompt-only"
    FRONTMATTER_FLAG = "frontmatter-flag"
    TOOL_ALLOWLIST = "tool-allowlist"
    OS_SANDBOX = "os-sandbox"

    @property
    def strength(self) -> int:
        return list(ReadOnly).index(self)


class Scope(StrEnum):
    PROJECT = "project"
    USER = "user"


class Evidence(StrEnum):
    SERVER_REPORTED = "server-reported"
    HOST_RECORDED = "host-recorded"
