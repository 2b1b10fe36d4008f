from django.db import transaction

from annotator.models import Project, Snapshot
from annotator.services.schema import Schema
from mlcore.errors import InputError

VIEWS = ("reviewed", "original", "cleaned")


@transaction.atomic
def take(project: Project, view: str = "reviewed") -> Snapshot:
    """The project as it is now. While nothing changes, that stays the same snapshot.

    Only a snapshot for the cleaned view names flags, which are then kept for good.
    """
    project.refresh_from_db()
    names = {str(pk): relation.name for pk, relation in Schema.of(project).relations.items()}
    flags = project.flag_sets.first() if view == "cleaned" else None
    if view == "cleaned" and flags is None:
        raise InputError("The cleaned view needs flags. Flag the labels first.")
    same = project.snapshots.filter(position=project.position, flags=flags).order_by("pk").last()
    if same and same.schema == names:
        return same
    return project.snapshots.create(position=project.position, schema=names, flags=flags)


def find(project: Project, pk: int, view: str) -> Snapshot:
    snapshot = project.snapshots.filter(pk=pk).first()
    if snapshot is None:
        raise InputError(f"There is no snapshot {pk} in {project}.")
    if view == "cleaned" and snapshot.flags is None:
        raise InputError(f"Snapshot {pk} has no cleaned view: it was taken without flags.")
    return snapshot
