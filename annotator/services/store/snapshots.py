from copy import copy
from typing import Any

from annotator.models import Project, Snapshot
from annotator.services.store import locks
from annotator.services.store.schema import Schema
from mlcore.errors import InputError

VIEWS = ("reviewed", "original", "cleaned")
LISTED = 50


def now(project: Project, view: str = "reviewed") -> Snapshot:
    """The project as it is, unsaved. Only a snapshot for the cleaned view names flags."""
    project.refresh_from_db()
    names = {str(pk): one.name for pk, one in Schema.of(project, project.position).relations.items()}
    flags = project.flag_sets.first() if view == "cleaned" else None
    if view == "cleaned" and flags is None:
        raise InputError("The cleaned view needs flags. Flag the labels first.")
    if (
        flags
        and not project.evidence_sets.filter(
            pk=flags.evidence_id or 0, data_position=project.data_position
        ).exists()
    ):
        raise InputError(
            "The cleaned view needs flags, and the project has changed since the last ones. Flag it again."
        )
    return Snapshot(
        project=project,
        position=project.position,
        data_position=project.data_position,
        schema=names,
        sentence_range=project.sentence_range,
        flags=flags,
    )


@locks.in_turn
def take(project: Project, view: str = "reviewed") -> Snapshot:
    """Keep it, and its flags, for good. While nothing changes, that stays the same snapshot."""
    new = now(project, view)
    same = project.snapshots.filter(position=new.position, flags=new.flags).order_by("pk").last()
    if same and same.schema == new.schema:
        return same
    new.save()
    return new


def at_any_distance(snapshot: Snapshot) -> Snapshot:
    """To read the labels beyond its sentence range too."""
    whole = copy(snapshot)
    whole.sentence_range = None
    return whole


def find(project: Project, pk: int, view: str) -> Snapshot:
    snapshot = project.snapshots.filter(pk=pk).first()
    if snapshot is None:
        raise InputError(f"There is no snapshot {pk} in {project}.")
    if view == "cleaned" and snapshot.flags is None:
        raise InputError(f"Snapshot {pk} has no cleaned view: it was taken without flags.")
    return snapshot


def view_of(snapshot: Snapshot) -> str:
    return "cleaned" if snapshot.flags_id else "reviewed"


def listed(project: Project) -> list[dict[str, Any]]:
    """The newest ones."""
    return [
        {
            "id": one.pk,
            "taken": one.created_at.isoformat(" ", "minutes"),
            "labels": view_of(one),
            "changes": one.position,
        }
        for one in project.snapshots.order_by("-pk")[:LISTED]
    ]
