"""Large changes: written in short transactions, out of sight, and published in one step."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction

from annotator.models import (
    Change,
    Corpus,
    Document,
    Entity,
    Job,
    Label,
    Mention,
    Parse,
    Predicate,
    Relation,
    Triple,
)
from annotator.models.log import Logged
from annotator.services import changes, decisions, processes, tables
from annotator.services.work import Work

LOGGED: tuple[type[Logged], ...] = (
    Label,
    Mention,
    Parse,
    Document,
    Corpus,
    Triple,
    Entity,
    Predicate,
    Relation,
)


class Draft:
    """A project has one draft at a time, so its writer sees the published rows and its own."""

    def __init__(self, work: Work, change: Change) -> None:
        self.work = work
        self.project = work.project
        self.change = change

    @contextmanager
    def batch(self) -> Iterator[None]:
        with transaction.atomic():
            self.work.ensure_running()
            yield

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """The transaction that makes the draft visible. Whatever cannot be drafted is written in it."""
        self.work.step("Publishing")
        with self.batch():
            self.change.position = self.project.data_position = changes.next_position(self.project)
            self.change.save(update_fields=["position"])
            self.project.save(update_fields=["data_position"])
            yield
            decisions.settle(self.project, self.change)

    def create(self, model: type[Any], **fields: Any) -> Any:
        return model.objects.create(project=self.project, added=self.change, **fields)

    def insert(self, model: type[Logged], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[int]:
        return tables.insert(model, columns, rows, project_id=self.project.pk, added_id=self.change.pk)

    def remove(self, model: type[Logged], ids: Iterable[int]) -> None:
        tables.update(model, ["removed_id"], [(self.change.pk, pk) for pk in ids])


@contextmanager
def open_draft(work: Work) -> Iterator[Draft]:
    change = _wait_for_turn(work)
    work.project.refresh_from_db()
    try:
        yield Draft(work, change)
    finally:
        discard_if_unpublished(change)


def discard_if_unpublished(change: Change) -> None:
    entry = Change.objects.filter(pk=change.pk, position=None)
    if not entry.exists():
        return
    for model in LOGGED:
        rows = model.objects.filter(project=change.project_id)
        for page in tables.pages(rows.filter(added=change)):
            model.objects.filter(pk__in=[pk for (pk,) in page]).delete()
        for page in tables.pages(rows.filter(removed=change)):
            model.objects.filter(pk__in=[pk for (pk,) in page], removed=change).update(removed=None)
    entry.delete()


def _wait_for_turn(work: Work) -> Change:
    while True:
        try:
            with transaction.atomic():
                return work.project.changes.create(
                    kind=Change.Kind.DATA, author=work.job.author, job=work.job
                )
        except IntegrityError:
            processes.fail_interrupted_jobs()
            other = work.project.changes.filter(position=None).select_related("job").first()
            if other and other.job and other.job.state == Job.State.RUNNING:
                work.step(f"Waiting for “{other.job}”")
                time.sleep(0.5)
            elif other:
                work.step("Clearing an interrupted job")
                discard_if_unpublished(other)
