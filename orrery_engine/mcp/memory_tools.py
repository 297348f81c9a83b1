"""The tools for memorys."""

from orrery_engine.mcp.definition import Tool

MEMORY_TOOLS: tuple[Tool, ...] = ()
