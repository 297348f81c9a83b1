"""Accounts and sandboxes: config folders, chosen by environment."""
