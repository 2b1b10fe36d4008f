"""`relsift worker`: a Celery worker for each queue, restarted if it dies."""

import logging
import os
import signal
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.db import connection

from annotator.jobs import children
from webapp.celery import app
from webapp.home import start_django

logger = logging.getLogger(__name__)
REPORT_SECONDS = 2
# These hold the database for reviewers, or someone waits for them.
URGENT = ("data", "interactive")


def work(queues: Sequence[str]) -> None:
    import celery.apps.worker  # noqa: F401  (loaded once, for all the workers)

    from annotator.services.running import health

    for stop in (signal.SIGINT, signal.SIGTERM):  # A shell starts background jobs with SIGINT ignored.
        signal.signal(stop, signal.default_int_handler)
    app.loader.import_default_modules()
    workers = children.Pool("webapp.worker.consume", queues)
    try:
        while True:
            try:
                health.report_workers(os.getpid(), queues)
            except Exception:
                logger.exception("Reporting to the database failed")
                connection.close()
            time.sleep(REPORT_SECONDS)
            workers.revive()
    except KeyboardInterrupt:
        workers.kill()
        with suppress(Exception):
            health.report_workers(os.getpid(), ())


def consume(queue: str) -> None:
    from celery.exceptions import SecurityWarning

    from annotator.services.modelling import advice
    from annotator.services.running import jobs

    warnings.simplefilter("ignore", SecurityWarning)  # About running as root, which was the user's choice.
    if queue not in URGENT:
        children.yield_to_reviewers()
    if queue == jobs.GPU or (queue == "models" and not advice.is_measured()):
        advice.measure()
    if not settings.REDIS_URL:
        from kombu.transport.sqlalchemy import Transport

        # As an option, it would be passed on to SQLAlchemy.
        Transport.polling_interval = 0.05 if queue in URGENT else 0.25
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(pool="solo", queues=[queue], hostname=f"{queue}-{os.getpid()}@%h", quiet=True, **alone).start()


if __name__ == "__main__":  # As `relsift serve` starts it, holding the other end of standard input.
    lifeline = os.dup(sys.stdin.fileno())
    children.exit_after(lambda: os.read(lifeline, 1))
    start_django()
    work(sys.argv[1:])
