"""The queue, what reviewers see of it, and their verdicts."""
