"""Conversations across hosts: listing and resuming them, and supervising a host."""
