"""Adding entries to a project's log."""

from typing import Any

from django.db.models import F

from annotator.models import Change, Project


def next_position(project: Project) -> int:
    """Call it in the project's turn."""
    row = Project.objects.filter(pk=project.pk)
    row.update(position=F("position") + 1)
    project.position = row.values_list("position", flat=True).get()
    return project.position


def append(project: Project, kind: Change.Kind, **fields: Any) -> Change:
    return Change.objects.create(project=project, position=next_position(project), kind=kind, **fields)
