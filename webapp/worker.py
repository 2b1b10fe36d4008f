"""A Celery worker for one queue, as `relsift serve` starts it."""

import sys

from annotator.jobs.lifeline import exit_with_parent
from webapp.celery import app

if __name__ == "__main__":
    exit_with_parent()
    queue = sys.argv[1]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(
        ["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={queue}@%h", *alone]
    )
