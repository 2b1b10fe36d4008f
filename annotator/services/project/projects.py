import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from annotator.models import Change, Project, Relation, Role, Verdict
from annotator.services.store import changes, locks, tables
from annotator.services.store.drafts import LOGGED
from mlcore.data import NA
from mlcore.errors import InputError

NAME = re.compile(r"\w([\w .-]{0,98}[\w-])?")


@locks.turn()
def create(name: str, *, owner: Any = None) -> Project:
    if not NAME.fullmatch(name):
        raise InputError(
            f"“{name}” is no project name: use up to 100 letters, digits, spaces, “.”, “-” and “_”."
        )
    check_free(name)
    project = Project.objects.create(name=name)
    Relation.objects.create(project=project, added=changes.append(project, Change.Kind.DATA), name=NA)
    if owner:
        project.memberships.create(user=owner, role=Role.OWNER)
    return project


def check_free(name: str) -> None:
    if Project.objects.kept().filter(name=name).exists():
        raise InputError(f"There is already a project “{name}”.")


def named(name: str) -> Project:
    if project := Project.objects.kept().filter(name=name).first():
        return project
    known = ", ".join(Project.objects.kept().values_list("name", flat=True)[:20])
    raise InputError(
        f"There is no project “{name}”. " + (f"There are: {known}." if known else "Import some data first.")
    )


@contextmanager
def named_or_new(name: str) -> Iterator[Project]:
    """A project that is created here goes again if nothing gets into it."""
    with locks.turn():
        existing = Project.objects.kept().filter(name=name).first()
        project = existing or create(name)
    try:
        yield project
    except BaseException as error:
        if not existing and project.changes.count() == 1:
            # A long list of bad rows outlives it, since the message points there.
            erase(project, keep_files="listing" in getattr(error, "report", {}))
        raise


def erase(project: Project, *, keep_files: bool = False) -> None:
    """Its row goes last, so a second call finishes an interrupted one."""
    if not keep_files:
        shutil.rmtree(project.folder, ignore_errors=True)
    tables.delete(Verdict.objects.filter(project=project))
    for model in LOGGED:
        tables.delete(model.objects.filter(project=project))
    project.delete()
