"""One driver for each host."""
