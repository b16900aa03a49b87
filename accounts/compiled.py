"""Queries whose SQL is built once. For one that finds a few rows, building costs the ORM several times the rest.

@compiled
def named(owner_id: Slot, names: Slot) -> QuerySet[Provider]:
    return Provider.objects.filter(owner_id=owner_id, name__in=names)

providers = named(7, {"a", "b"})
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from datetime import datetime
from functools import cache, wraps
from itertools import cycle
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet

type Statement = tuple[str, list[Any]]
Slot = Any
"""Stands for an argument while the query is built, so the function must not look at it."""

FIELDS: dict[type, Any] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}


class _Argument(models.Expression):
    def __init__(self, index: int, kind: type, size: int) -> None:
        super().__init__(FIELDS[kind])
        self.index, self.size = index, size

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return f"({', '.join(['%s'] * self.size)})", (self,) * self.size


def compiled[Row](query: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Arguments are values of the types in `FIELDS`, or collections of them for `__in`."""

    @cache
    def build(vendor: str, *shapes: tuple[type, int]) -> tuple[Any, Any, str, Any]:
        rows = query(*(_Argument(index, *shape) for index, shape in enumerate(shapes)))
        compiler: Any = rows.query.get_compiler(rows.db)
        sql, places = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select[: compiler.col_count]])
        compiler.get_converters = lambda _: converters
        return rows, compiler, sql, places

    @wraps(query)
    def run(*arguments: Any) -> list[Row]:
        connection, padded = connections[DEFAULT_DB_ALIAS], [_padded(argument) for argument in arguments]
        shapes: list[Any] = [(int if values[0] is None else type(values[0]), len(values)) for values in padded]
        rows, compiler, sql, places = build(connection.vendor, *shapes)
        values = [cycle(each) for each in padded]
        params = [
            each.output_field.get_db_prep_value(next(values[each.index]), connection)
            if type(each) is _Argument
            else each
            for each in places
        ]
        rows, compiler = rows.all(), copy(compiler)
        compiler.connection, compiler.as_sql = connection, lambda: (sql, params)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return run


def pieces(keys: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Each is short enough for an `__in`."""
    return (keys[start : start + 512] for start in range(0, len(keys), 512))


def insertion(row: models.Model) -> Statement:
    """For a row whose key is given. From then on the row counts as stored."""
    fields = row._meta.concrete_fields
    columns = ", ".join(f'"{each.column}"' for each in fields)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", _of(row, fields)


def update(row: models.Model, *names: str, stamped: Sequence[str] = ()) -> Statement:
    """The columns `stamped` get the time by the database's clock."""
    fields: list[Any] = [*map(row._meta.get_field, names), row._meta.pk]
    *changed, key = (f'"{each.column}" = %s' for each in fields)
    changed += [f'"{column}" = CURRENT_TIMESTAMP' for column in stamped]
    return f"UPDATE {row._meta.db_table} SET {', '.join(changed)} WHERE {key}", _of(row, fields)


def execute(statements: list[Statement]) -> None:
    """On PostgreSQL, in one round trip."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        statements = [("; ".join(sql for sql, _ in statements), [each for _, some in statements for each in some])]
    with connection.cursor() as cursor:
        for sql, values in statements:
            cursor.execute(sql, values)


def _of(row: models.Model, fields: Sequence[Any]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]


def _padded(argument: Any) -> list[Any]:
    """With NULLs up to a power of two, so that a query has few forms."""
    if isinstance(argument, str) or not isinstance(argument, Collection):
        return [argument]
    size = 1 << max(len(argument) - 1, 0).bit_length()
    return [*argument, *[None] * (size - len(argument))]
