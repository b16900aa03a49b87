"""The journal's SQL. A commit is one prepared statement on PostgreSQL, and one for each table on SQLite."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any, Literal

from django.db import connection, models, transaction

from cells.store.thread import DatabaseThread
from organisms.models import Organism

ORGANISM = Organism._meta.db_table
LEASE_COLUMNS = {"id": "uuid", "fence": "bigint", "events": "int", "obeyed": "bigint", "wake_at": "timestamptz"}
LEASE_COLUMNS |= {"released_at": "timestamptz"}

# Checks the lease and hands out event numbers. A release leaves the organism awake if a command came meanwhile.
FENCE = f"""
UPDATE {ORGANISM} SET
    fence = r.fence + 1,
    last_seq = last_seq + r.events,
    runner_id = CASE WHEN r.released_at IS NULL THEN runner_id END,
    last_used_at = COALESCE(r.released_at, last_used_at),
    wake_at = CASE WHEN r.released_at IS NULL OR last_command > r.obeyed THEN {ORGANISM}.wake_at ELSE r.wake_at END
FROM {{rows}} WHERE {ORGANISM}.id = r.id AND {ORGANISM}.fence = r.fence
RETURNING {ORGANISM}.id, last_seq, last_command
"""

_declared = count()


class Write:
    """One way of writing to one of an organism's tables. Its rows are dicts with `organism_id` and its columns."""

    def __init__(
        self, verb: Literal["insert", "upsert", "update", "delete"], model: type[models.Model], *columns: str
    ) -> None:
        self.verb, self.table, self.order = verb, model._meta.db_table, next(_declared)
        self.keys = [str(field.column) for field in model._meta.pk_fields]
        every = [str(field.column) for field in model._meta.concrete_fields if field is not model._meta.auto_field]
        named = list(dict.fromkeys(["organism_id", *self.keys, *columns]))
        self.columns = named if verb in ("update", "delete") else every
        self.numbered = verb == "insert" and model._meta.auto_field is not None

    def sql(self, rows: str, held: str) -> str:
        """`rows` is a table named r, with `ordinality`. An event's `seq` there counts back from the batch's last."""
        table, others = self.table, [column for column in self.columns if column not in (*self.keys, "organism_id")]
        source = f"{rows} JOIN {held} AS held ON held.id = r.organism_id"
        same_key = " AND ".join(f'{table}."{key}" = r."{key}"' for key in self.keys)
        if self.verb == "update":
            return f"UPDATE {table} SET {_assign(others, 'r')} FROM {source} WHERE {same_key}"
        if self.verb == "delete":
            return f"DELETE FROM {table} WHERE ({_list(self.keys)}) IN (SELECT {_list(self.keys, 'r.')} FROM {source})"
        values = _list(self.columns, "r.").replace('r."seq"', "held.last_seq + r.seq")
        insert = f"INSERT INTO {table} ({_list(self.columns)}) SELECT {values} FROM {source} WHERE true"
        if self.verb == "upsert":
            return f"{insert} ON CONFLICT ({_list(self.keys)}) DO UPDATE SET {_assign(others, 'excluded')}"
        return f"{insert} ORDER BY r.ordinality" if self.numbered else insert


def _list(columns: Sequence[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{column}"' for column in columns)


def _assign(columns: Sequence[str], source: str) -> str:
    return ", ".join(f'"{column}" = {source}."{column}"' for column in columns)


@cache
def _postgres_statement(writes: tuple[Write, ...]) -> str:
    types = ", ".join(f"{column} {type}" for column, type in LEASE_COLUMNS.items())
    parts = [f"held AS ({FENCE.format(rows=f'json_to_recordset(%s) AS r({types})')})"]
    for write in writes:
        rows = f"json_populate_recordset(NULL::{write.table}, %s) WITH ORDINALITY AS r"
        parts.append(f"w{write.order} AS ({write.sql(rows, 'held')})")
    return f"WITH {', '.join(parts)} SELECT replace(id::text, '-', ''), last_seq, last_command FROM held"


def _sqlite_rows(columns: Sequence[str]) -> str:
    fields = ", ".join(f"json_extract(value, '$.{column}') AS \"{column}\"" for column in columns)
    return f"(SELECT key AS ordinality, {fields} FROM json_each(?)) AS r"


@cache
def _sqlite_statement(write: Write | None) -> str:
    if write is None:
        return FENCE.format(rows=_sqlite_rows(list(LEASE_COLUMNS)))
    # CROSS keeps SQLite from reading the rows once for each organism.
    return write.sql(_sqlite_rows(write.columns), ORGANISM).replace(" JOIN ", " CROSS JOIN ")


type Held = dict[str, tuple[int, int]]
"""By organism id, for those whose lease held: the numbers of its newest event and its newest command."""


class LeaseLostError(Exception):
    """SQLite wrote nothing, because at least one of the leases is gone."""


def _in_order(rows: Mapping[Write, bytes]) -> tuple[Write, ...]:
    return tuple(sorted(rows, key=lambda write: write.order))


def _held(found: list[Any]) -> Held:
    return {id: (last_seq, last_command) for id, last_seq, last_command in found}


def _on_postgres(leases: bytes, rows: Mapping[Write, bytes]) -> tuple[bytes, list[Any]]:
    from psycopg.types.json import Json

    writes = _in_order(rows)
    return _postgres_statement(writes).encode(), [Json(each, dumps=bytes) for each in (leases, *map(rows.get, writes))]


def commit(leases: bytes, organisms: int, rows: Mapping[Write, bytes]) -> Held:
    """Takes JSON arrays, and writes the rows of the organisms whose lease still holds."""
    connection.ensure_connection()
    with connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            from psycopg import Cursor

            with Cursor(connection.connection) as cursor:
                return _held(cursor.execute(*_on_postgres(leases, rows)).fetchall())
        with transaction.atomic():
            execute = connection.connection.execute
            found = execute(_sqlite_statement(None), [leases.decode()]).fetchall()
            if len(found) < organisms:
                raise LeaseLostError
            for write in _in_order(rows):
                execute(_sqlite_statement(write), [rows[write].decode()])
    return _held(found)


class PostgresLine:
    """`commit` on a connection of the event loop's own, which spares each turn two crossings between threads."""

    def __init__(self) -> None:
        self.cursor: Any = None
        self.errors = connection.wrap_database_errors

    async def commit(self, leases: bytes, organisms: int, rows: Mapping[Write, bytes]) -> Held:
        with self.errors:
            if self.cursor is None or self.cursor.connection.closed:
                self.cursor = (await self._connect()).cursor()
            await self.cursor.execute(*_on_postgres(leases, rows))
            return _held(await self.cursor.fetchall())

    async def _connect(self) -> Any:
        from psycopg import AsyncConnection, AsyncCursor

        own: dict[str, Any] = {"cursor_factory": AsyncCursor, "prepare_threshold": 0, "autocommit": True}
        opened = await AsyncConnection.connect(**connection.get_connection_params() | own)
        await opened.execute("SET TIME ZONE 'UTC'")
        return opened

    async def close(self) -> None:
        if self.cursor:
            await self.cursor.connection.close()


class SqliteLine:
    def __init__(self) -> None:
        self.thread = DatabaseThread("journal")

    async def commit(self, leases: bytes, organisms: int, rows: Mapping[Write, bytes]) -> Held:
        return await self.thread.run(commit, leases, organisms, rows)

    async def close(self) -> None:
        self.thread.close()
