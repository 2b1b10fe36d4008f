"""Dependency parses, and the paths between mentions in them."""
