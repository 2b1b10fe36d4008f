import subprocess
import sys

from celery import shared_task

from annotator.services import jobs


@shared_task(name=jobs.TASK)
def run_job(job_id: int) -> None:
    """A fresh process gives its memory back, the GPU's too, and cannot take the worker down with it."""
    if not jobs.is_queued(job_id):
        return
    # The job watches this pipe, and so ends when the worker does.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "annotator.jobs", str(job_id)], stdin=subprocess.PIPE
    ) as process:
        process.wait()
