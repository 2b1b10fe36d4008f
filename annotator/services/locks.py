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
    """Among the writers of a project, or of what belongs to none. SQLite has one writer anyway."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [project.pk if project else 0])
        yield


def in_turn(
    write: Callable[Concatenate[Project, Rest], Result],
) -> Callable[Concatenate[Project, Rest], Result]:
    @wraps(write)
    def locked(project: Project, /, *arguments: Rest.args, **options: Rest.kwargs) -> Result:
        with turn(project):
            return write(project, *arguments, **options)

    return locked
