"""Orrery's engine: everything that the command, the dashboard and MCP share."""

__version__ = "0.1.0"
