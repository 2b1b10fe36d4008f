"""Settings, URLs, the Celery app and the `relsift` command."""
