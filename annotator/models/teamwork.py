from django.db import models
from django.utils import timezone

from annotator.models.knowledge import Entity
from annotator.models.labels import Label
from annotator.models.log import link
from annotator.models.projects import Project
from annotator.models.schema import Relation


class Lease(models.Model):
    """A bag's claim that was dealt to a reviewer. That of a shared bag is kept once it is done."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="leases")
    head = link(Entity)
    tail = link(Entity)
    relation = link(Relation)
    reviewer = models.CharField(max_length=150)
    until = models.DateTimeField()
    done = models.BooleanField(default=False, help_text="It is shared, and the reviewer has judged it.")
    wanted = models.BooleanField(default=False, help_text="It is done, and further opinions are missing.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["head", "tail", "relation", "reviewer"], name="one_lease_each")
        ]
        indexes = [
            models.Index(fields=["project", "until"]),
            models.Index(fields=["project"], condition=models.Q(wanted=True), name="wanted"),
        ]

    def __str__(self) -> str:
        return f"lease {self.pk}"


class Comment(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="comments")
    label = link(Label, index=True)
    author = models.CharField(max_length=150)
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"comment {self.pk}"
