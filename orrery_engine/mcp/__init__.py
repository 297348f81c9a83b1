"""`orrery mcp`: parse, call one engine operation, present."""
