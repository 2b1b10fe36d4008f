"""Formats, alignment, models, flags and metrics for relation extraction, with no Django."""
