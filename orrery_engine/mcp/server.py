"""The MCP server. It lists the checked-in tool definitions, and loads the engine only at the first call."""

import gc
from typing import Any

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS

from orrery_engine import __version__
from orrery_engine.core.errors import explain
from orrery_engine.core.text import printable
from orrery_engine.setup.surface import current_surface

Request = ServerRequestContext[Any]


class _Tools:
    def __init__(self) -> None:
        self._listed = {tool["name"]: types.Tool.model_validate(tool) for tool in current_surface().tools}
        self._one_at_a_time = anyio.CapacityLimiter(1)
        self._session: Any = None

    async def list(self, _: Request, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._listed.values()))

    async def call(self, request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in self._listed:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool named {params.name}.")
        client = request.session.client_params
        caller = client.client_info.name if client else ""
        return await anyio.to_thread.run_sync(self._run, params, caller, limiter=self._one_at_a_time)

    def _run(self, params: types.CallToolRequestParams, caller: str) -> types.CallToolResult:
        try:
            import msgspec

            from orrery_engine.mcp.session import Session
            from orrery_engine.mcp.tools import TOOLS

            self._session = self._session or Session.of_process(caller)
            result = TOOLS[params.name].call(self._session, params.arguments or {})
            text = types.TextContent(text=msgspec.json.encode(result).decode())
            return types.CallToolResult(content=[text], structured_content=msgspec.json.decode(text.text))
        except Exception as error:  # noqa: BLE001 - the model is told the cause, and the server goes on
            return types.CallToolResult(content=[types.TextContent(text=printable(explain(error)))], is_error=True)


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
