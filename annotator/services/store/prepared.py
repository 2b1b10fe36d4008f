"""Queries that every verdict or card needs. Django takes ten times as long to write one as to run it."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache, wraps
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Expression, IntegerField, Model, QuerySet
from django.db.models.query import ModelIterable


class _Slot(Expression):
    def __init__(self, place: int, sql: str) -> None:
        super().__init__(IntegerField())
        self.place, self.sql = place, sql

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return self.sql, (self,)


def prepared(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """The function runs once, on placeholders, so it must not look into its arguments, but for None.

    A list or set is for `__in`. Tuples come as the database has them, so with JSON as text.
    """

    @cache
    def compiled(shapes: tuple[str | None, ...]) -> tuple[str, list[Any], Callable[[list[Any]], list[Any]]]:
        rows = build(*(shape and _Slot(place, shape) for place, shape in enumerate(shapes)))
        compiler = rows.query.get_compiler(rows.db)
        sql, parameters = compiler.as_sql()
        sql = sql.replace("IN (ANY", "= ANY(")  # PostgreSQL plans a subquery badly beside many joins.
        converters = compiler.get_converters([column for column, *_ in compiler.select])

        def instances(found: list[Any]) -> list[Any]:
            return [
                rows.model.from_db(rows.db, (), row) for row in compiler.apply_converters(found, converters)
            ]

        return sql, list(parameters), instances if rows._iterable_class is ModelIterable else list

    @wraps(build)
    def run(*arguments: Any) -> list[Any]:
        if any(isinstance(one, list | set) and not one for one in arguments):
            return []
        sql, parameters, convert = compiled(tuple(map(_shape, arguments)))
        with connection.cursor() as cursor:
            cursor.execute(
                sql, [_value(arguments[p.place]) if isinstance(p, _Slot) else p for p in parameters]
            )
            return convert(cursor.fetchall())

    return run


def _shape(argument: Any) -> str | None:
    if not isinstance(argument, list | set):
        return None if argument is None else "%s"
    if connection.vendor == "sqlite":
        return "SELECT value FROM json_each(%s)"
    return f"ANY %s::{'text' if isinstance(next(iter(argument)), str) else 'bigint'}[]"


def _value(argument: Any) -> Any:
    if isinstance(argument, Model):
        return argument.pk
    if isinstance(argument, datetime):
        return connection.ops.adapt_datetimefield_value(argument)
    if isinstance(argument, UUID):
        return argument.hex
    if isinstance(argument, list | set):
        return json.dumps(list(argument)) if connection.vendor == "sqlite" else list(argument)
    return argument
