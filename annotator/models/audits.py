from django.db import models
from django.utils import timezone

from annotator.models.fields import Json
from annotator.models.labels import Label
from annotator.models.log import link
from annotator.models.projects import Project
from annotator.models.schema import Relation


class Audit(models.Model):
    """A random sample that is judged blind. Its verdicts count, but the flags never learn from them."""

    class Kind(models.TextChoices):
        LABELS = "labels", "Audit"
        TEST = "test", "Verified test set"

    project = models.ForeignKey(Project, models.CASCADE, related_name="audits")
    kind = models.CharField(max_length=10, choices=Kind)
    position = models.BigIntegerField(help_text="In the log, when it was drawn.")
    population = Json(default=dict, help_text="For each relation's name, the size of each stratum.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"


class AuditItem(models.Model):
    """A drawn label, as it stood at that moment."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="items")
    label = link(Label)
    relation = models.TextField()
    suggestion = link(Relation, null=True)
    stratum = models.CharField(max_length=10)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.stratum} label {self.label_id}"
