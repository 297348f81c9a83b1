"""`orrery mcp` against a bare server on the same SDK."""

import json
import subprocess
import sys
import time

from tests.benchmarks.measure import BIN, environment, ratio, take_turns

BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare")
@server.tool()
def ping() -> str:
    return "pong"
server.run()
"""
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def start(home, state):
    def until_tools_are_listed(command):
        started = time.perf_counter()
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(command, env=environment(home, state), cwd=home, text=True, **pipes) as server:

            def send(**message):
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

            send(id=1, method="initialize", params=HELLO)
            server.stdout.readline()
            send(method="notifications/initialized")
            send(id=2, method="tools/list")
            assert json.loads(server.stdout.readline())["result"]["tools"]
            return time.perf_counter() - started

    ours, bare = take_turns(
        15,
        lambda: until_tools_are_listed([BIN / "orrery", "mcp"]),
        lambda: until_tools_are_listed([sys.executable, "-c", BARE_SERVER]),
    )
    yield ratio("MCP, start to tools / bare SDK server", ours, bare, 1.15)
