"""A Celery worker for one queue, as `relsift serve` starts it."""

import sys
import warnings

from celery.exceptions import SecurityWarning
from kombu.transport.sqlalchemy import Transport

from annotator.jobs.lifeline import exit_with_parent
from webapp.celery import app

if __name__ == "__main__":
    exit_with_parent()
    warnings.simplefilter("ignore", SecurityWarning)  # About running as root, which was the user's choice.
    queue = sys.argv[1]
    if queue == "interactive":  # The usual second between two looks at the broker is too long to wait.
        Transport.polling_interval = 0.05  # As an option, it would be passed on to SQLAlchemy.
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(
        ["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={queue}@%h", *alone]
    )
