"""A specification's way through the gates, from opening to receipt."""
