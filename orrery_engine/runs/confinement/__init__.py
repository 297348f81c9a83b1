"""Runs a check command with no rights beyond the workspace."""
