"""What `tests.rig.record` plays, and how it makes the logs fit to commit."""
