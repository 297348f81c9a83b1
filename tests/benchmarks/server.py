"""`orrery mcp` against a bare server on the same SDK."""

import sys
import time

from tests.benchmarks.measure import BIN, environment, ratio, take_turns
from tests.rpc import started

BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare")
@server.tool()
def ping() -> str:
    return "pong"
server.run()
"""


def start(home, state):
    def until_tools_are_listed(command):
        began = time.perf_counter()
        with started(command, environment(home, state), home) as ask:
            assert ask("tools/list")["tools"]
            return time.perf_counter() - began

    ours, bare = take_turns(
        15,
        lambda: until_tools_are_listed([BIN / "orrery", "mcp"]),
        lambda: until_tools_are_listed([sys.executable, "-c", BARE_SERVER]),
    )
    yield ratio("MCP, start to tools / bare SDK server", ours, bare, 1.15)
