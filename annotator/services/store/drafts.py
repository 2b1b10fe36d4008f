"""Large changes: written in short transactions, out of sight, and published in one step."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from django.db import IntegrityError, transaction
from django.utils import timezone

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
    Recurrence,
    Relation,
    Triple,
)
from annotator.models.log import Logged
from annotator.services.running import processes
from annotator.services.running.work import Work
from annotator.services.store import catalogue, changes, decisions, locks, tables

LOGGED: tuple[type[Logged], ...] = (
    Label,
    Mention,
    Parse,
    Recurrence,
    Document,
    Corpus,
    Triple,
    Entity,
    Predicate,
    Relation,
)
Item = TypeVar("Item")
# While people decide, a draft writes this many items at a time. The busier they are, the longer it pauses.
SHARING = 100
RECENTLY = timedelta(seconds=10)


class Draft:
    """A project has one draft at a time, so its writer sees the published rows and its own."""

    def __init__(self, work: Work, change: Change) -> None:
        self.work = work
        self.project = work.project
        self.change = change
        self._written, self._analysed = Counter[type[Logged]](), Counter[type[Logged]]()

    def pieces(self, items: list[Item]) -> Iterator[list[Item]]:
        """What to write in one batch each."""
        latest = Change.objects.exclude(kind=Change.Kind.DATA).order_by("-pk").values_list("created_at")[:100]
        if not (recent := sum(at > timezone.now() - RECENTLY for (at,) in latest)):
            yield items
            return
        for piece in tables.batches(items, SHARING):
            started = time.monotonic()
            yield piece
            time.sleep(min(max(0.5, recent / 25) * (time.monotonic() - started), 0.5))

    @contextmanager
    def batch(self, *, only_adds: bool = False) -> Iterator[None]:
        """One that changes no row needs no turn, so on PostgreSQL no verdict waits for it."""
        for model, count in self._written.items():
            if count > 4 * self._analysed[model] + 1_000:
                tables.analyse(model)
                self._analysed[model] = count
        with transaction.atomic() if only_adds else locks.turn(self.project):
            locks.hold_names(self.project)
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
        ids = tables.insert(model, columns, rows, project_id=self.project.pk, added_id=self.change.pk)
        self._written[model] += len(ids)
        return ids

    def remove(self, model: type[Logged], ids: Iterable[int]) -> None:
        tables.update(model, ["removed_id"], [(self.change.pk, pk) for pk in ids])

    def remove_documents(self, ids: list[int]) -> None:
        for model, field in ((Label, "document"), (Mention, "document"), (Document, "pk")):
            model.objects.filter(removed=None, **{f"{field}__in": tables.among(ids)}).update(
                removed=self.change
            )


@contextmanager
def open_draft(work: Work) -> Iterator[Draft]:
    change = _wait_for_turn(work)
    work.project.refresh_from_db()
    tables.expect_many_rows()
    try:
        yield Draft(work, change)
    finally:
        discard_if_unpublished(change)
    catalogue.of(work.project)  # Or the next page would have to.


def discard_if_unpublished(change: Change) -> None:
    entry = Change.objects.filter(pk=change.pk, position=None)
    with locks.turn(change.project):
        locks.hold_names(change.project)  # Its last batch may still be on its way.
        if not entry.exists():
            return
    for model in LOGGED:
        rows = model.objects.filter(project=change.project_id)
        tables.delete(rows.filter(added=change))
        for page in tables.pages(rows.filter(removed=change)):
            model.objects.filter(pk__in=[pk for (pk,) in page], removed=change).update(removed=None)
    entry.delete()


def _wait_for_turn(work: Work) -> Change:
    while True:
        try:
            with locks.turn(work.project):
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
