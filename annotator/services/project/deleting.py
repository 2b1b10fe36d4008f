"""Deleting a project, taking that back, and erasing what was deleted long enough ago."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import Deletion, Project, Role
from annotator.models.jobs import ACTIVE
from annotator.services.imports import uploads
from annotator.services.people import leases
from annotator.services.project import corpora, projects, stats
from annotator.services.running import jobs
from annotator.services.store import locks
from mlcore.errors import InputError

KEPT_FOR = timedelta(days=30)


def contents(project: Project) -> dict[str, Any]:
    """What would go."""
    summary = stats.summary(project)
    counts = {name: summary[name] for name in ("documents", "triples", "labels", "verdicts", "runs")}
    return {"name": project.name, **counts, "members": project.memberships.count()}


@locks.in_turn
def delete(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(deleted_at=timezone.now())
    project.invitations.all().delete()
    for job in project.jobs.filter(state__in=ACTIVE):
        jobs.cancel(job)


def deleted(user: Any = None) -> QuerySet[Project]:
    """Those that the user may bring back, the latest first."""
    found = Project.objects.filter(deleted_at__gt=timezone.now() - KEPT_FOR).order_by("-deleted_at")
    if user is None or user.is_superuser:
        return found
    return found.filter(memberships__user=user, memberships__role=Role.OWNER)


def deleted_named(name: str, user: Any = None) -> Project:
    if project := deleted(user).filter(name=name).first():
        return project
    raise InputError(f"No project “{name}” was deleted in the last {KEPT_FOR.days} days.")


@locks.turn()
def undelete(project: Project) -> None:
    """If its name has been taken since, it gets a number."""
    if Project.objects.kept().filter(name=project.name).exists():
        project.name = f"{project.name[:80]}-{project.pk}"
        projects.check_free(project.name)
    project.deleted_at = None
    project.save(update_fields=["name", "deleted_at"])


def purge() -> None:
    limit = timezone.now() - KEPT_FOR
    uploads.delete_old()
    leases.delete_old()
    for deletion in Deletion.objects.filter(ended=None, is_erased=False, change__created_at__lte=limit):
        corpora.erase(deletion)
    for project in Project.objects.filter(deleted_at__lte=limit):
        projects.erase(project)
