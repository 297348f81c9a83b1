"""The parts of a Gemini CLI chat log that carry evidence. Decoding skips the rest."""

from msgspec import Raw, Struct, field

from orrery_engine.hosts.reader import Count, Timestamp


class Usage(Struct, gc=False):
    input: Count = 0
    cached: Count = 0
    output: Count = 0
    thoughts: Count = 0


class Progress(Struct, rename="camel", gc=False):
    agent_name: str | None = None
    state: str | None = None
    terminate_reason: str | None = None


class Call(Struct, rename="camel", gc=False):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    status: str = ""
    agent_id: str | None = None
    result_display: Raw = Raw(b"{}")


class Task(Struct, gc=False):
    """The arguments of invoke_agent."""

    agent_name: str
    prompt: str


class Outcome(Struct, gc=False):
    error: Raw = Raw()


class Response(Struct, gc=False):
    id: str = ""
    response: Outcome | None = None


class Part(Struct, rename="camel", gc=False):
    text: str | None = None
    function_response: Response | None = None


class Patch(Struct, rename="camel", gc=False):
    last_updated: Timestamp | None = None
    summary: str | None = None


class Row(Struct, rename="camel", gc=False):
    id: str = ""
    timestamp: Timestamp | None = None
    type: str = ""
    content: list[Part | str] | str | None = None
    tokens: Usage | None = None
    model: str | None = None
    tool_calls: list[Call] | None = None
    patch: Patch | None = field(default=None, name="$set")
    session_id: str | None = None
    start_time: Timestamp | None = None
    kind: str | None = None
    directories: list[str] | None = None
