import subprocess
import sys

from celery import shared_task

from annotator.models import Project
from annotator.services import advice, jobs, upkeep


@shared_task(name=jobs.TASK)
def run_job(job_id: int) -> None:
    """A fresh process gives its memory back, the GPU's too, and cannot take the worker down with it."""
    queue = jobs.queue_of(job_id)
    if queue == "interactive":  # Except that someone is waiting for these, so their model stays loaded.
        jobs.run_queued(job_id)
    if queue in (None, "interactive"):
        return
    # The job watches this pipe, and so ends when the worker does.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "annotator.jobs", str(job_id)], stdin=subprocess.PIPE
    ) as process:
        process.wait()


@shared_task(name=upkeep.LEARN_TASK)
def learn(project_id: int) -> None:
    """It needs no job row: it is harmless to repeat, and is asked for again while the flags are behind."""
    from annotator.services import learning  # The other workers can do without SciPy.

    for project in Project.objects.filter(pk=project_id):
        learning.refresh(project)


@shared_task(name=advice.MEASURE_TASK)
def measure() -> None:
    """For the worker that trains, since its hardware is the one that counts."""
    advice.measure()
