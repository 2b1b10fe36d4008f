"""All of the logic. Pages, API, jobs and commands only call it."""
