"""Transactions that read and then write, and so must take turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from django.db import connection, transaction

from annotator.models import Project

Rest = ParamSpec("Rest")
Result = TypeVar("Result")


@contextmanager
def turn(project: Project | None = None) -> Iterator[None]:
    """Among the writers of a project, or of what belongs to none."""
    with transaction.atomic():
        _lock(project.pk if project else 0)
        yield


def hold_names(project: Project) -> None:
    """Until the transaction ends, nobody else adds an entity or a relation. It comes after `turn`."""
    _lock(-project.pk)


def _lock(key: int) -> None:
    if connection.vendor == "postgresql":  # SQLite has one writer anyway.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [key])


def in_turn(
    write: Callable[Concatenate[Project, Rest], Result],
) -> Callable[Concatenate[Project, Rest], Result]:
    @wraps(write)
    def locked(project: Project, /, *arguments: Rest.args, **options: Rest.kwargs) -> Result:
        with turn(project):
            return write(project, *arguments, **options)

    return locked
