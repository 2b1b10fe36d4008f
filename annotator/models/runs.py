from pathlib import Path

from django.db import models

from annotator.models.jobs import Job
from annotator.models.log import Snapshot
from annotator.models.projects import Project


class Run(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="run")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="runs")
    model = models.CharField(max_length=40)
    labels = models.CharField(max_length=10, help_text="The view it was trained on.")
    settings = models.JSONField()
    training_rows = models.JSONField(help_text="How many rows of each relation it was given.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def folder(self) -> Path:
        return self.job.output / "model"


class Evaluation(models.Model):
    """A run's scores on one split of a snapshot's reviewed labels."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="evaluations")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    split = models.CharField(max_length=10)
    verified_set = models.ForeignKey("Audit", models.CASCADE, null=True, related_name="+")
    metrics = models.JSONField()

    def __str__(self) -> str:
        return f"{self.run} on {self.split} of {self.snapshot}"
