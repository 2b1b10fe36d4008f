"""Reading and writing many rows at once, without a model instance for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

Item = TypeVar("Item")

# Small enough that a reviewer's verdict never waits long for the database.
BATCH = 2_000
BATCH_CHARACTERS = 2_000_000
# SQLite takes 32,766 variables in a statement.
VARIABLES = 30_000


def batches(items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def batches_of_text(items: Iterable[Item], length_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """A batch of books is shorter than a batch of sentences."""
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length_of(item)
        if len(batch) == BATCH or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def pages(rows: QuerySet[Any], *fields: str, size: int = BATCH) -> Iterator[list[Any]]:
    """Tuples of (pk, *fields) in order. No cursor stays open, since that would fail a write on SQLite."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", *fields)[:size]):
        yield page
        last = page[-1][0]


def document_pages(documents: QuerySet[Any], *fields: str) -> Iterator[list[Any]]:
    """Like `pages`, with a bound on the text that each holds."""
    lengths = chain.from_iterable(pages(documents, "length"))
    for batch in batches_of_text(lengths, lambda row: row[1]):
        page = documents.filter(pk__range=(batch[0][0], batch[-1][0]))
        yield list(page.order_by("pk").values_list("pk", *fields))


def values_among(rows: QuerySet[Any], field: str, keys: Iterable[Any], *fields: str) -> Iterator[Any]:
    """Tuples of `fields` for the rows whose `field` is one of any number of keys."""
    for batch in batches(keys, VARIABLES):
        yield from rows.filter(**{f"{field}__in": batch}).values_list(*fields)


def insert(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], **shared: int
) -> list[int]:
    """Return the new rows' ids, in order. `shared` columns have one value for all rows."""
    names = ", ".join(map(connection.ops.quote_name, [*shared, *columns]))
    values = f"({', '.join([*(f'{value:d}' for value in shared.values()), *['%s'] * len(columns)])})"
    statement = f"INSERT INTO {model._meta.db_table} ({names})"
    ids: list[int] = []
    with connection.cursor() as cursor:
        # Equal batches reuse the compiled statement.
        for batch in batches(rows, 100):
            cursor.execute(
                f"{statement} VALUES {', '.join([values] * len(batch))} RETURNING id",
                list(chain.from_iterable(batch)),
            )
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def update(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds the new values, then the id."""
    assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", rows)
