"""The index of host logs: a cache that may be deleted at any time."""
