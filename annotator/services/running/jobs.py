"""Starting, running, cancelling and recovering jobs."""

import logging
import shutil
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from annotator.models import Job, Project, Worker
from annotator.models.jobs import ACTIVE
from annotator.services.running import processes
from annotator.services.running.work import Cancelled, Work
from mlcore.errors import InputError
from mlcore.progress import SILENT, Progress

logger = logging.getLogger(__name__)

TASK = "relsift.run_job"
# Each queue has its own worker, so that learning from a verdict never waits for an import or for training.
QUEUES = ("data", "models", "evidence", "learn", "interactive")
GPU = "gpu"
KINDS = {
    "import": ("data", "imports.importing.import_data"),
    "kb": ("data", "imports.knowledge.import_kb"),
    "relations": ("data", "imports.relations_table.import_relations"),
    "align": ("data", "imports.alignment.align"),
    "parse": ("data", "imports.parses.parse"),
    "seeds": ("data", "bootstrap.seeds.pick"),
    "bootstrap": ("data", "bootstrap.bootstrap_rounds.advance"),
    "dropped": ("data", "modelling.dropped_labels.preview"),
    "restructure": ("data", "project.restructuring.restructure"),
    "delete": ("data", "project.corpora.delete"),
    "undelete": ("data", "project.corpora.undelete"),
    "train": ("models", "modelling.training.train"),
    "evaluate": ("models", "scoring.evaluation.evaluate"),
    "compare": ("models", "scoring.comparison.compare"),
    "tune": ("models", "modelling.tuning.tune"),
    "activate": ("data", "modelling.activation.activate"),
    "predict": ("models", "modelling.prediction.predict"),
    "crosscheck": ("models", "flags.cross_check.check"),
    "flag": ("evidence", "flags.flagging.flag"),
    "export": ("data", "exports.exporting.export"),
    "preview": ("data", "exports.exporting.preview"),
    "agreement": ("data", "people.agreement.measure"),
    "diff": ("data", "exports.snapshot_changes.compare"),
    "wording": ("interactive", "project.wordings.try_out"),
    "words": ("interactive", "review.heat_maps.draw"),
    "path": ("interactive", "review.paths.trace"),
    "extract": ("interactive", "editor.extracting.extract"),
}
RESEND_AFTER = timedelta(seconds=15)
INTERACTIVE_KEPT = timedelta(minutes=5)
FILES_NAMED = 3
ANSWER_SECONDS = 120


class JobFailed(InputError):
    """A failure that comes with a report."""

    def __init__(self, message: str, **report: Any) -> None:
        super().__init__(message)
        self.report = report


def plan(project: Project, kind: str, title: str, /, *, author: str, **arguments: Any) -> Job:
    """An unsaved job, for `submit` or `run_here`."""
    return Job(project=project, kind=kind, title=title, author=author, arguments=arguments)


def plan_reading(project: Project, kind: str, paths: Sequence[Path], *, author: str, **arguments: Any) -> Job:
    absolute = [str(path.absolute()) for path in paths]
    return plan(project, kind, f"Import {name_files(absolute)}", author=author, paths=absolute, **arguments)


def name_files(paths: Sequence[str]) -> str:
    if len(paths) > FILES_NAMED:
        return f"{Path(paths[0]).name} and {len(paths) - 1:,} more files"
    return ", ".join(Path(path).name for path in paths)


def submit(job: Job) -> Job:
    """Hand it to a worker."""
    job.save()
    transaction.on_commit(lambda: _send(job), robust=True)
    return job


def run_here(job: Job, display: Progress = SILENT) -> Job:
    """Do it in this process, and raise if it fails."""
    with transaction.atomic():  # No worker must see it waiting.
        job.save()
        _claim(job.pk)
    _perform(job, display)
    return _succeeded(job)


def _succeeded(job: Job) -> Job:
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise JobFailed(job.error or "The job was cancelled.", **job.result)
    return job


def run_queued(job_id: int) -> None:
    if _claim(job_id):
        job = Job.objects.select_related("project").get(pk=job_id)
        about = {"job": job.pk, "kind": job.kind, "project": job.project.name}
        logger.info("Job started", extra=about)
        _perform(job, SILENT)
        job.refresh_from_db()
        logger.info("Job ended", extra=about | {"state": job.state, "seconds": job.seconds})


def queue_of(job_id: int) -> str | None:
    """None unless it is waiting."""
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
    return KINDS[job.kind][0] if job else None


def answer(job: Job) -> dict[str, Any]:
    """Submit an interactive job and wait. It raises unless the job succeeds in time."""
    submit(job)
    deadline = time.monotonic() + ANSWER_SECONDS
    unfinished = Job.objects.filter(pk=job.pk, state__in=ACTIVE)
    while unfinished.exists():
        if time.monotonic() > deadline:
            cancel(job)
            raise InputError(f"No worker answered within {ANSWER_SECONDS} seconds. Try again.")
        time.sleep(0.01)
    return _succeeded(job).result


def forget_old(project: Project, kind: str) -> None:
    """Interactive jobs are of no use once they have answered."""
    for old in project.jobs.filter(
        kind=kind, finished_at__lt=timezone.now() - INTERACTIVE_KEPT, readings=None
    ):
        shutil.rmtree(old.folder, ignore_errors=True)
        old.delete()


def cancel(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)


def retry(job: Job, *, author: str, **changes: Any) -> Job:
    if job.state not in (Job.State.FAILED, Job.State.CANCELLED):
        raise InputError(f"Only a failed or cancelled job can be tried again; this one is {job.state}.")
    return submit(plan(job.project, job.kind, job.title, author=author, **job.arguments | changes))


def file_of(job: Job, beside: str = "") -> Path | None:
    if beside and beside not in job.result.get("beside", ()):
        return None
    name = beside or job.result.get("file", "")
    path = job.bad_rows if job.result.get("bad_row_count") else job.output / name
    return path if path.is_file() else None


def resend_all() -> None:
    """With the next `reconcile`."""
    Job.objects.filter(state=Job.State.QUEUED).update(heartbeat_at=None)


def reconcile() -> None:
    """Make up for killed processes, and for messages that the broker lost."""
    processes.fail_interrupted_jobs()
    overdue = Q(heartbeat_at=None) | Q(heartbeat_at__lt=timezone.now() - RESEND_AFTER)
    for job in Job.objects.filter(overdue, state=Job.State.QUEUED).order_by("pk"):
        _send(job)


def send(task: str, *arguments: int, queue: str) -> None:
    from celery import current_app  # Commands send nothing, and start faster without it.

    current_app.send_task(task, arguments, queue=queue)


def _route(job: Job) -> str:
    """Models go to the GPU workers if there are any. So do flags, unless they would wait behind a model."""
    queue = KINDS[job.kind][0]
    if queue not in ("models", "evidence") or not Worker.objects.alive().filter(queue=GPU).exists():
        return queue
    models = Job.objects.filter(state__in=ACTIVE, kind__in=[k for k in KINDS if KINDS[k][0] == "models"])
    return queue if queue == "evidence" and models.exists() else GPU


def _send(job: Job) -> None:
    send(TASK, job.pk, queue=_route(job))
    Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(heartbeat_at=timezone.now())


def _claim(job_id: int) -> bool:
    # A message may arrive twice; only one caller wins this update.
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    return bool(
        waiting.update(
            state=Job.State.RUNNING, process=processes.identify(), started_at=now, heartbeat_at=now
        )
    )


def _perform(job: Job, display: Progress) -> None:
    work = Work(job, display)
    try:
        with work.heartbeat():
            work.step("Starting")
            job.output.mkdir(parents=True, exist_ok=True)
            import_string(f"annotator.services.{KINDS[job.kind][1]}")(work, **job.arguments)
    except Cancelled:
        processes.abandon(job, Job.State.CANCELLED, **work.news())
    except KeyboardInterrupt:
        processes.abandon(job, Job.State.CANCELLED, **work.news())
        raise
    except (InputError, OSError) as error:
        report = error.report if isinstance(error, JobFailed) else {}
        processes.abandon(job, Job.State.FAILED, error=str(error), result=report, **work.news())
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        processes.abandon(job, Job.State.FAILED, error=f"{type(error).__name__}: {error}", **work.news())
