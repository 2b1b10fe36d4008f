from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models

from annotator.models.fields import Json
from mlcore.parses import parser


class ProjectQuerySet(models.QuerySet["Project"]):
    def kept(self) -> "ProjectQuerySet":
        return self.filter(deleted_at=None)

    def open_to(self, user: Any) -> "ProjectQuerySet":
        return self.kept() if user.is_superuser else self.kept().filter(members=user)


class Project(models.Model):
    name = models.CharField(max_length=100)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="projects", through="Membership")
    position = models.BigIntegerField(default=0, help_text="Of the newest published change.")
    data_position = models.BigIntegerField(default=0, help_text="Of the newest import, alignment or merge.")
    alignment = Json(default=dict, help_text="The settings of the last alignment.")
    flagging = Json(default=dict, help_text="The settings of the flags.")
    mention_types = Json(default=list, help_text="In the order of their keys.")
    sentence_range = models.SmallIntegerField(null=True, help_text="Null sets no limit on labels.")
    parser = models.TextField(default=parser.DEFAULT)
    shared_bags = models.FloatField(default=0.1, help_text="The share that goes to several reviewers.")
    opinions = models.SmallIntegerField(default=2, help_text="How many reviewers a shared bag goes to.")
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(deleted_at=None), name="one_project_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return settings.RELSIFT_HOME / "projects" / str(self.pk)
