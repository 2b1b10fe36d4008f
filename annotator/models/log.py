"""The log of changes, and the rows that enter and leave a project through it."""

from typing import Any, Self, TypeVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models.fields import Json
from annotator.models.projects import Project


def link(to: Any, *, index: bool = False, null: bool = False) -> Any:
    """A foreign key for tables with millions of rows, where each index and check slows an import."""
    return models.ForeignKey(
        to, models.DO_NOTHING, related_name="+", db_index=index, db_constraint=False, null=null, blank=null
    )


def text(**options: Any) -> Any:
    """A string that a raw insert may leave out."""
    return models.TextField(blank=True, default="", db_default="", **options)


class Change(models.Model):
    """One entry of the log. Its rows stay invisible until it gets a position."""

    class Kind(models.TextChoices):
        DATA = "data"
        VERDICTS = "verdicts"
        UNDO = "undo"

    project = models.ForeignKey(Project, models.CASCADE, related_name="changes", db_index=False)
    position = models.BigIntegerField(null=True)
    kind = models.CharField(max_length=10, choices=Kind)
    author = models.CharField(max_length=150)
    token = models.UUIDField(null=True, help_text="Chosen by the client, so that a retry adds nothing.")
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undo")
    audit = models.ForeignKey("Audit", models.CASCADE, null=True, related_name="+")
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "position"], name="one_change_per_position"),
            models.UniqueConstraint(fields=["project", "token"], name="one_change_per_token"),
            models.UniqueConstraint(fields=["project"], condition=Q(position=None), name="one_draft"),
        ]

    def __str__(self) -> str:
        return f"change {self.position or 'in draft'}"


def changes_after(project: Project, position: int | None) -> Any:
    unseen = Q(position=None) if position is None else Q(position=None) | Q(position__gt=position)
    return Change.objects.filter(unseen, project=project).values("pk")


LoggedRow = TypeVar("LoggedRow", bound="Logged")


class LoggedQuerySet(models.QuerySet[LoggedRow]):
    def visible(self, project: Project, position: int | None = None) -> Self:
        """The rows that stood at a position of the log; by default, now.

        It adds no filter on the project: beside a filter by id, SQLite would pick that worse index.
        """
        unseen = changes_after(project, position)
        return self.filter(Q(removed=None) | Q(removed__in=unseen)).exclude(added__in=unseen)

    def of(self, project: Project, position: int | None = None) -> Self:
        return self.filter(project=project).visible(project, position)


class Logged(models.Model):
    """A row is never deleted once published: old snapshots still see it."""

    project = link(Project, index=True)
    added = link(Change)
    removed = link(Change, null=True)

    objects = LoggedQuerySet.as_manager()

    class Meta:
        abstract = True


DecidedRow = TypeVar("DecidedRow", bound="Decided")


class DecidedQuerySet(models.QuerySet[DecidedRow]):
    def standing(self, position: int | None = None) -> Self:
        """Those that had been given and not undone at a position of the log; by default, now."""
        if position is None:
            return self.filter(Q(change__undo=None))
        kept = Q(change__undo=None) | Q(change__undo__position__gt=position)
        return self.filter(kept, change__position__lte=position)


class Decided(models.Model):
    """A person's decision. Each kind has a `change`, which an undo withdraws."""

    project = link(Project)

    objects = DecidedQuerySet.as_manager()

    class Meta:
        abstract = True


class Snapshot(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    position = models.BigIntegerField()
    data_position = models.BigIntegerField()
    schema = Json(help_text="The name that each relation id had.")
    sentence_range = models.SmallIntegerField(null=True)
    flags = models.ForeignKey("FlagSet", models.RESTRICT, null=True, related_name="snapshots")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"snapshot {self.pk}"

    @property
    def relation_names(self) -> dict[int, str]:
        return {int(pk): name for pk, name in self.schema.items()}
