"""The MCP server. It lists the checked-in tool definitions, and loads the engine only at the first call."""

import gc
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
import msgspec
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS

from orrery_engine import __version__
from orrery_engine.core.errors import OrreryError, explain
from orrery_engine.core.text import printable
from orrery_engine.mcp.question import Question
from orrery_engine.setup.surface import current_surface

Request = ServerRequestContext[Any]
Reply = types.CallToolResult | types.InputRequiredResult

LONGEST_WAIT_SECONDS = 40  # For a job, or for a person.
LONGEST_CALL_SECONDS = 44  # Some hosts give up after a minute.
FIRST_STATELESS_REVISION = "2026-07-28"
# With no default, a host that accepts every form by itself says neither yes nor no.
_YES_OR_NO = {"type": "object", "properties": {"yes": {"type": "boolean", "title": "Yes"}}, "required": ["yes"]}


class _Tools:
    def __init__(self) -> None:
        self._listed = {tool["name"]: types.Tool.model_validate(tool) for tool in current_surface().tools}
        self._session: Any = None
        self._asked: dict[str, Question] = {}

    async def list(self, _: Request, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._listed.values()))

    async def call(self, request: Request, params: types.CallToolRequestParams) -> Reply:
        if params.name not in self._listed:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool named {params.name}.")
        try:
            with anyio.move_on_after(LONGEST_CALL_SECONDS):
                return await self._converse(request, params, time.monotonic() + LONGEST_WAIT_SECONDS)
            raise OrreryError("This is taking long, and goes on.", "Ask again with get_run or get_setup_status.")
        except Exception as error:  # noqa: BLE001 - the model is told the cause, and the server goes on
            return _reply(error)

    async def _converse(self, request: Request, params: types.CallToolRequestParams, deadline: float) -> Reply:
        from orrery_engine.mcp import tools
        from orrery_engine.mcp.session import Session

        client = request.session.client_params
        self._session = self._session or Session.of_process(client.client_info.name if client else "")
        session, meta = self._session.until(deadline), dict(request.meta or {})
        question = self._asked.pop(params.request_state or "", None)
        answer: object = (params.input_responses or {}).get("question")
        while True:
            if question:
                if not _is_yes(answer):
                    return _reply(question.otherwise)
                await _in_thread(question.on_yes)
            try:
                return _reply(await _in_thread(lambda: tools.call(session, params.name, params.arguments or {}, meta)))
            except Question as raised:
                question, answer = raised, None
            form = types.ElicitRequestFormParams(message=printable(question.text), requested_schema=_YES_OR_NO)
            if not (request.session.client_capabilities and request.session.client_capabilities.elicitation):
                continue
            if request.protocol_version >= FIRST_STATELESS_REVISION:
                self._asked[state := secrets.token_hex(16)] = question
                asking: types.InputRequests = {"question": types.ElicitRequest(params=form)}
                return types.InputRequiredResult(input_requests=asking, request_state=state)
            with anyio.move_on_after(deadline - time.monotonic()), suppress(MCPError):
                answer = await request.session.elicit_form(form.message, _YES_OR_NO, request.request_id)


async def _in_thread(work: Callable[[], object]) -> object:
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


def _is_yes(answer: object) -> bool:
    accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content
    return isinstance(accepted, dict) and accepted.get("yes") is True


def _reply(result: object) -> types.CallToolResult:
    if isinstance(result, Exception):
        return types.CallToolResult(content=[types.TextContent(text=printable(explain(result)))], is_error=True)
    text = types.TextContent(text=msgspec.json.encode(result).decode())
    return types.CallToolResult(content=[text], structured_content=msgspec.json.decode(text.text))


async def _refuse_unknown_revisions(ctx: Request, call_next: CallNext) -> HandlerResult:
    """The SDK would answer with a revision of its own choice."""
    requested = (ctx.params or {}).get("protocolVersion")
    if ctx.method == "initialize" and requested not in KNOWN_PROTOCOL_VERSIONS:
        known = {"supported": list(KNOWN_PROTOCOL_VERSIONS), "requested": requested}
        raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", known)
    return await call_next(ctx)


async def _serve() -> None:
    tools = _Tools()
    server: Server[Any] = Server("orrery", version=__version__, on_list_tools=tools.list, on_call_tool=tools.call)
    server.middleware.append(_refuse_unknown_revisions)
    gc.freeze()
    gc.enable()
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    anyio.run(_serve)
