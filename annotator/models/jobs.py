from datetime import timedelta
from pathlib import Path

from django.db import models
from django.utils import timezone

from annotator.models.fields import Json, JsonWithPaths
from annotator.models.projects import Project


class JobQuerySet(models.QuerySet["Job"]):
    def listed(self) -> "JobQuerySet":
        """Trying out a wording or a model is a job too, but not one to keep track of."""
        return self.exclude(kind__in=["wording", "extract", "words", "path"])


class Job(models.Model):
    """The truth about a piece of work. A Celery message carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20)
    title = models.TextField()
    author = models.CharField(max_length=150)
    arguments = JsonWithPaths(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    cancel_requested = models.BooleanField(default=False)
    process = models.TextField(blank=True, help_text="Host, process id and start time of its runner.")
    stage = models.TextField(blank=True)
    fraction = models.FloatField(null=True, help_text="Of the stage; null when unknown.")
    log = Json(default=list)
    epochs = Json(default=list)
    result = Json(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True, help_text="While queued: when its message was sent.")
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def seconds(self) -> float | None:
        return (
            (self.finished_at - self.started_at).total_seconds()
            if self.finished_at and self.started_at
            else None
        )

    @property
    def folder(self) -> Path:
        return self.project.folder / "jobs" / str(self.pk)

    @property
    def bad_rows(self) -> Path:
        return self.folder / "bad-rows.txt"

    @property
    def output(self) -> Path:
        """What the job makes. It is deleted unless the job finishes."""
        return self.folder / "output"


ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)


class Upload(models.Model):
    """Files that were sent to the server and wait for a job."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    keep = models.BooleanField(default=False, help_text="A run uses it, and retraining reads it again.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.path.name

    @property
    def folder(self) -> Path:
        return self.project.folder / "uploads" / str(self.pk)

    @property
    def path(self) -> Path:
        """Its one file or folder."""
        return next(self.folder.iterdir())


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gt=timezone.now() - timedelta(seconds=30))


class Worker(models.Model):
    """A process that takes jobs. It reports every few seconds."""

    host = models.TextField()
    pid = models.IntegerField()
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.queue}@{self.host}"
