"""One memory for each project, and its sync."""
