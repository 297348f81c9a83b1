"""Work across vendors: a delegation, the council, and drafting a specification."""
