"""The parts of a Codex rollout that carry evidence. Decoding skips the rest."""

from msgspec import Raw, Struct

from orrery_engine.hosts.reader import Count, Timestamp


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0


class TokenInfo(Struct, gc=False):
    total_token_usage: Usage | None = None


class Change(Struct, gc=False):
    pass


class Item(Struct, gc=False):
    type: str = ""
    status: str | None = None
    changes: dict[str, Change] | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    exit_code: int | None = None
    kind: str | None = None
    agent_thread_id: str | None = None
    tool: str | None = None
    receiver_thread_ids: list[str] | None = None


class Spawn(Struct, gc=False):
    parent_thread_id: str | None = None
    agent_role: str | None = None


class Subagent(Struct, gc=False):
    thread_spawn: Spawn | None = None


class Source(Struct, gc=False):
    subagent: Subagent | str | None = None


class Sandbox(Struct, gc=False):
    type: str | None = None


class Failure(Struct, gc=False):
    message: str | None = None


class Policy(Struct, gc=False):
    pass


class Payload(Struct, gc=False):
    """One shape for every kind of row, so that a whole chunk decodes in one call."""

    type: str = ""
    id: str | None = None
    name: str | None = None
    input: Raw = Raw(b'""')
    turn_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    info: TokenInfo | None = None
    item: Item | None = None
    # turn_context
    cwd: str | None = None
    effort: str | None = None
    sandbox_policy: Sandbox | None = None
    approval_policy: str | Policy | None = None
    # task_complete, turn_aborted
    last_agent_message: str | None = None
    error: Failure | str | None = None
    reason: str | None = None
    # patch_apply_end
    success: bool | None = None
    changes: dict[str, Change] | None = None
    # agent_message
    author: str | None = None
    # session_meta
    source: Source | str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None
    agent_role: str | None = None
    agent_path: str | None = None
    agent_nickname: str | None = None


class Row(Struct, gc=False):
    timestamp: Timestamp | None = None
    ordinal: int | None = None
    type: str = ""
    payload: Payload | None = None
