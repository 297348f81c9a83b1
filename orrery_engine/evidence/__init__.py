"""The proof rule, the index of host logs, and following those logs live."""
