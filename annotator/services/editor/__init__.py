"""Annotating documents, with a model's suggestions."""
