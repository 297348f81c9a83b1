"""The dashboard: a thin Textual shell over the engine."""
