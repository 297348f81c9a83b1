"""The `orrery` command: parse, call one engine operation, present."""
