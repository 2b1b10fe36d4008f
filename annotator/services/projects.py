import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from annotator.models import Change, Project, Relation, Role, Verdict
from annotator.services import changes
from annotator.services.drafts import LOGGED
from mlcore.data import NA
from mlcore.errors import InputError

NAME = re.compile(r"\w([\w .-]{0,98}[\w-])?")


@transaction.atomic
def create(name: str, *, owner: Any = None) -> Project:
    if not NAME.fullmatch(name):
        raise InputError(
            f"“{name}” is no project name: use up to 100 letters, digits, spaces, “.”, “-” and “_”."
        )
    if Project.objects.filter(name=name).exists():
        raise InputError(f"There is already a project “{name}”.")
    project = Project.objects.create(name=name)
    Relation.objects.create(project=project, added=changes.append(project, Change.Kind.DATA), name=NA)
    if owner:
        project.memberships.create(user=owner, role=Role.OWNER)
    return project


def named(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    known = ", ".join(Project.objects.values_list("name", flat=True)[:20])
    raise InputError(
        f"There is no project “{name}”. " + (f"There are: {known}." if known else "Import some data first.")
    )


@contextmanager
def named_or_new(name: str) -> Iterator[Project]:
    """A project that is created here goes again if nothing gets into it."""
    with transaction.atomic():
        existing = Project.objects.filter(name=name).first()
        project = existing or create(name)
    try:
        yield project
    except BaseException as error:
        if not existing and project.changes.count() == 1:
            # A long list of bad rows outlives it, since the message points there.
            delete(project, keep_files="listing" in getattr(error, "report", {}))
        raise


def delete(project: Project, *, keep_files: bool = False) -> None:
    folder = project.folder
    with transaction.atomic():
        project.audits.all().delete()
        Verdict.objects.filter(project=project).delete()
        for model in LOGGED:
            model.objects.filter(project=project).delete()
        project.delete()
    if not keep_files:
        shutil.rmtree(folder, ignore_errors=True)
