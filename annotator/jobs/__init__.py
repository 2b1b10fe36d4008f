"""The Celery side of jobs."""
