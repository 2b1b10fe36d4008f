"""Adding entries to a project's log."""

from typing import Any
from uuid import UUID

from django.db import connection

from annotator.models import Change, Project
from annotator.services.store import tables
from annotator.services.store.prepared import prepared

_with_token = prepared(lambda project, token: Change.objects.filter(project=project, token=token))


def with_token(project: Project, token: UUID | None) -> Change | None:
    return next(iter(_with_token(project, token)), None) if token else None


def next_position(project: Project) -> int:
    """Call it in the project's turn."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Project._meta.db_table} SET position = position + 1 WHERE id = %s "
            "RETURNING position, data_position",
            [project.pk],
        )
        project.position, project.data_position = cursor.fetchone()
    return project.position


def append(project: Project, kind: Change.Kind, **fields: Any) -> Change:
    change = Change(project=project, position=next_position(project), kind=kind, **fields)
    tables.save_new(change)
    return change
