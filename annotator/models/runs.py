from pathlib import Path

from django.db import models

from annotator.models.fields import Json, JsonWithPaths
from annotator.models.jobs import Job
from annotator.models.log import Snapshot, link
from annotator.models.projects import Project
from annotator.models.texts import Document
from mlcore.models import KINDS, MODELS


class RunQuerySet(models.QuerySet["Run"]):
    def of_kind(self, *kinds: str) -> "RunQuerySet":
        return self.filter(model__in=[name for name, entry in MODELS.items() if entry.kind in kinds])

    def activated(self, kind: str = "") -> "RunQuerySet":
        """The active run, then those that were active before it."""
        return (self.of_kind(kind) if kind else self).exclude(active_since=None).order_by("-active_since")

    def active(self, kind: str = "") -> "Run | None":
        """Each kind has one. Without a kind, the one that became active last."""
        return self.activated(kind).first()

    def suggesting(self) -> "Run | None":
        """Of the active runs that read documents, the one that became active last."""
        return self.of_kind("span", "pair").active()

    def active_of_each_kind(self) -> "list[Run | None]":
        return [self.active(kind) for kind in KINDS]


class Run(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="run")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="runs")
    model = models.CharField(max_length=40)
    labels = models.CharField(max_length=10, help_text="The view it was trained on.")
    settings = JsonWithPaths()
    training_rows = Json(help_text="How many rows of each relation it was given.")
    created_at = models.DateTimeField(auto_now_add=True)
    active_since = models.DateTimeField(null=True, help_text="Null if it never was, or was rolled back.")
    chosen = models.BooleanField(default=False, help_text="Someone chose it, or the run that it retrains.")

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def kind(self) -> str:
        return MODELS[self.model].kind

    @property
    def folder(self) -> Path:
        return self.job.output / "model"


class Evaluation(models.Model):
    """A run's scores on one split of a snapshot's reviewed labels."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="evaluations")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    split = models.CharField(max_length=10)
    verified_set = models.ForeignKey("Audit", models.CASCADE, null=True, related_name="+")
    metrics = Json()
    digest = models.CharField(
        max_length=32, blank=True, help_text="Of the rows that a bag model was scored on."
    )

    def __str__(self) -> str:
        return f"{self.run} on {self.split} of {self.snapshot}"

    @property
    def file(self) -> Path:
        """Every bag's scores beside the truth."""
        return self.run.job.output / "scores" / f"{self.digest}.safetensors"


class Mistake(models.Model):
    """Where a model and the annotations differ. Each side is a name, its spans and their types."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="mistakes")
    document = link(Document)
    kind = models.CharField(max_length=20)
    of_relation = models.BooleanField()
    gold = Json(null=True)
    predicted = Json(null=True)

    def __str__(self) -> str:
        return self.kind


class Reading(models.Model):
    """What a span or pair model found in a document. It shows as suggestions once its job is done."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="readings")
    project = link(Project)
    document = link(Document, index=True)
    out_of_fold = models.BooleanField(help_text="It checks the document's annotations.")
    doubt = models.FloatField(help_text="The queue of documents starts with the highest.")
    found = models.TextField(help_text="As JSON.")

    class Meta:
        indexes = [models.Index(fields=["project", "out_of_fold", "-doubt"])]

    def __str__(self) -> str:
        return f"reading of {self.document_id}"
