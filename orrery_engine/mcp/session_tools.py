"""The tools for sessions."""

from orrery_engine.mcp.definition import Tool

SESSION_TOOLS: tuple[Tool, ...] = ()
