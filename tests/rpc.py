"""`orrery mcp` over bare JSON-RPC, for where the SDK's client would cost more than the server."""

import json
import subprocess
from contextlib import contextmanager

from tests.support import BIN

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@contextmanager
def started(command, env, cwd):
    """Gives a function that sends a request and gives its result."""
    with subprocess.Popen(
        command, env=env, cwd=cwd, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", **HELLO)
        send(method="notifications/initialized")
        yield ask


@contextmanager
def server_in(home, workspace=None, env=None):
    """Gives a function that calls a tool, which must not refuse."""
    with started([BIN / "orrery", "mcp"], env or home.context.child_env(), workspace or home.workspace) as ask:

        def call(tool, **arguments):
            result = ask("tools/call", name=tool, arguments=arguments)
            assert not result.get("isError"), (tool, result["content"])
            return result["structuredContent"]

        yield call
