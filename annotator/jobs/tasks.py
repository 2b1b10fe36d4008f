from celery import shared_task

from annotator.jobs import children
from annotator.models import Project
from annotator.services.project import deleting
from annotator.services.running import jobs, upkeep


@shared_task(name=jobs.TASK)
def run_job(job_id: int) -> None:
    """A fresh process gives its memory back, the GPU's too, and cannot take the worker down with it."""
    queue = jobs.queue_of(job_id)
    if queue == "interactive":  # Except that someone is waiting for these, so their model stays loaded.
        jobs.run_queued(job_id)
    elif queue:
        children.start("annotator.services.running.jobs.run_queued", job_id).join()


@shared_task(name=upkeep.LEARN_TASK)
def learn(project_id: int) -> None:
    """It needs no job row: it is harmless to repeat, and is asked for again while the flags are behind."""
    from annotator.services.flags import learning  # The other workers can do without SciPy.

    for project in Project.objects.filter(pk=project_id):
        learning.refresh(project)


@shared_task(name=upkeep.PURGE_TASK)
def purge() -> None:
    deleting.purge()
