"""All TCSS. Installed as orrery_tui.styles."""
