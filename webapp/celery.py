import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would load all the pages into each worker.

app = Celery("relsift")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
