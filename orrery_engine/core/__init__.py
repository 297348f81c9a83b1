"""Records, errors, paths and storage. Knows no host."""
