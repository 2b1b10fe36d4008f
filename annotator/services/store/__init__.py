"""A project's log of changes, and its data as they stand at any position of it."""
