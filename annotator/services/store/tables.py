"""Reading and writing many rows at once, without a model instance for each."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec
from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

Item = TypeVar("Item")

BATCH = 2_000
BATCH_CHARACTERS = 2_000_000
_KEYS_AT_ONCE = 50_000
_FEW = 100


def batches(items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def batches_of_text(items: Iterable[Item], length_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """A batch of books is shorter than one of sentences. They grow, as commits cost more in large tables."""
    batch: list[Item] = []
    characters = 0
    for done, item in enumerate(items):
        batch.append(item)
        characters += length_of(item)
        if len(batch) >= max(BATCH, min(done // 20, 5 * BATCH)) or characters > BATCH_CHARACTERS:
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


def among(keys: Collection[Any]) -> Any:
    """For `__in`. Many numbers or strings go as one parameter, which spares Django the work on each."""
    if len(keys) < _FEW:
        return keys
    select = "SELECT value FROM json_each(%s)"
    if connection.vendor == "postgresql":
        kind = "text" if isinstance(next(iter(keys)), str) else "bigint"
        select = f"SELECT json_array_elements_text(%s::json)::{kind}"
    return RawSQL(select, [msgspec.json.encode(list(keys)).decode()])


def values_among(rows: QuerySet[Any], field: str, keys: Iterable[Any], *fields: str) -> Iterator[Any]:
    """Tuples of `fields` for the rows whose `field` is one of any number of keys."""
    for batch in batches(keys, _KEYS_AT_ONCE):
        yield from rows.filter(**{f"{field}__in": among(batch)}).values_list(*fields)


def sorted_among(rows: QuerySet[Any], field: str, keys: Iterable[Any], *fields: str) -> list[Any]:
    """Tuples of (field, pk, *fields) in order. Asked to sort them, PostgreSQL would walk a whole index."""
    return sorted(values_among(rows, field, keys, field, "pk", *fields))


def insert(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], **shared: int
) -> list[int]:
    """Return the new rows' ids, in order. `shared` columns have one value for all rows."""
    rows, ids = list(rows), list[int]()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and len(rows) >= _FEW:
            cursor.execute(f"SELECT nextval({_sequence(model)}) FROM generate_series(1, %s)", [len(rows)])
            ids, common = [pk for (pk,) in cursor.fetchall()], shared.values()
            copy(
                model,
                ["id", *shared, *columns],
                ((pk, *common, *row) for pk, row in zip(ids, rows, strict=True)),
            )
            return ids
        values = f"({', '.join([*(f'{value:d}' for value in shared.values()), *['%s'] * len(columns)])})"
        # Equal batches reuse the compiled statement.
        for batch in batches(rows, _FEW):
            statement = (
                f"INSERT INTO {_target(model, [*shared, *columns])} VALUES {', '.join([values] * len(batch))}"
            )
            cells = list(chain.from_iterable(batch))
            if len(batch) < _FEW:
                cursor.execute(f"{statement} RETURNING id", cells)
                ids += sorted(pk for (pk,) in cursor.fetchall())
            else:  # On SQLite, Django would search so long a statement with a regular expression.
                with connection.wrap_database_errors:
                    last = connection.connection.execute(statement.replace("%s", "?"), cells).lastrowid
                ids += range(last - len(batch) + 1, last + 1)
    return ids


def save_new(row: Model) -> None:
    """Like `save`, in a fifth of the time."""
    fields = row._meta.concrete_fields[1:]
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    [row.pk], row._state.adding = insert(type(row), [field.attname for field in fields], [values]), False
    row._state.db = connection.alias


def copy(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows that bring their own ids."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {_target(model, columns)} FROM STDIN") as stream,
            ):
                for row in rows:
                    stream.write_row(row)
        else:
            values = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {_target(model, columns)} VALUES ({values})", rows)  # type: ignore[arg-type]


def skip_used_ids(model: type[Model]) -> None:
    """After rows were copied in. SQLite does it unasked."""
    if connection.vendor == "postgresql":
        sequence, table = _sequence(model), model._meta.db_table
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT setval({sequence}, greatest(max(id), nextval({sequence}))) FROM {table}")


def expect_many_rows() -> None:
    """Each batch touches pages all over the indexes, and SQLite would copy them out of its log every time."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size=-100000")
            cursor.execute("PRAGMA temp_store=MEMORY")  # for the journal of each statement
            cursor.execute("PRAGMA wal_autocheckpoint=30000")


def analyse(model: type[Model]) -> None:
    """PostgreSQL plans by statistics, which it renews too late for a table that is growing fast."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET default_statistics_target = 20")
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")


def update(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds the new values, then the id."""
    if rows:
        assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
        with connection.cursor() as cursor:
            statement = f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s"
            if len(rows) == 1:
                cursor.execute(statement, rows[0])
            else:
                cursor.executemany(statement, rows)


def delete(rows: QuerySet[Any]) -> None:
    """A page at a time, so that nobody waits long for the database."""
    for page in pages(rows):
        rows.model._base_manager.filter(pk__in=among([pk for (pk,) in page])).delete()


def _target(model: type[Model], columns: Sequence[str]) -> str:
    return f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"


def _sequence(model: type[Model]) -> str:
    return f"'{model._meta.db_table}_id_seq'"
