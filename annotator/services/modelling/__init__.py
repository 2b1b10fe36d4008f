"""Training models, using them, and choosing among their runs."""
