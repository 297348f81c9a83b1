"""Profiles, previews and consent, the file transaction, the tool surface, and diagnostics."""
