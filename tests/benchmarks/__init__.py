"""Whole processes, timed side by side with their peers: `make bench`."""
