"""The parts of a Claude Code transcript that carry evidence. Decoding skips the rest."""

from msgspec import Raw, Struct

from orrery_engine.hosts.reader import Count, Timestamp


class Usage(Struct, gc=False):
    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    output_tokens: Count | None = None


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")  # Any tool may give any shape, so only the few that write are decoded.
    text: str = ""
    tool_use_id: str = ""
    is_error: bool | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: list[Block] | str = ""
    stop_reason: str | None = None
    usage: Usage | None = None


class ToolLimits(Struct, rename="camel", gc=False):
    tools: list[str] | None = None
    disallowed_tools: list[str] | None = None


class Permission(Struct, gc=False):
    decision: str | None = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None


class ToolResult(Struct, rename="camel", gc=False):
    agent_id: str | None = None


class Row(Struct, rename="camel", gc=False):
    """One shape for every kind of row, so that a whole chunk decodes in one call."""

    message: Message | None = None
    type: str = ""
    timestamp: Timestamp | None = None
    cwd: str | None = None
    tool_limits: ToolLimits | None = None
    requested_model: str | None = None
    attribution_agent: str | None = None
    effort: str | int | None = None
    is_api_error_message: bool = False
    permission_decision: Permission | None = None
    tool_use_result: ToolResult | str | list[Raw] | None = None
    tool_call_ended: str | None = None
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: Origin | None = None
    attachment: Attachment | None = None
    agent_setting: str | None = None
