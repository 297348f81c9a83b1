"""The tools for accounts."""

from orrery_engine.mcp.definition import Tool

ACCOUNT_TOOLS: tuple[Tool, ...] = ()
