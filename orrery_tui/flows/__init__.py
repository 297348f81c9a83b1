"""Conversations of several screens. Each previews and confirms through the engine."""
