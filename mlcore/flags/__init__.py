"""Evidence on whether a label is wrong."""
