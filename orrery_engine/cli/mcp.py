"""`orrery mcp`."""

import gc

import click


@click.command()
def mcp() -> None:
    """Serve MCP on stdio. `orrery connect` registers this with a host."""
    gc.disable()  # Until the SDK is imported: Codex waits only about a second for a server's tools.
    from orrery_engine.mcp.server import serve

    serve()
