"""Every app's rows, in a form that is the same on SQLite and on PostgreSQL.

The tables are those that a database's own migrations describe, so no list of them is kept, and a backup
made by an earlier version is loaded into its own schema and then migrated.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast, Now

from accounts.models import User
from cells.models import Runner

type Migration = tuple[str, str]
Row = Sequence[Any]
Table = type[models.Model]

AS_IN_JSON = (models.JSONField, models.CharField, models.TextField, models.IntegerField, models.FloatField)
ROWS_AT_ONCE = 100  # One row may hold a whole document.


@dataclass
class Source:
    migrations: list[Migration]
    rows: Callable[[Table], Iterable[Row]]


def tables(migrations: Sequence[Migration]) -> list[Table]:
    loader = MigrationLoader(None)
    if unknown := [".".join(each) for each in migrations if each not in loader.graph.nodes]:
        raise CommandError(f"The data is from a later Zygote, with the migration {unknown[0]}. Upgrade this one first.")
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    # Runners are processes, and none of them comes along.
    return [each for each in found if not each._meta.proxy and each._meta.label != Runner._meta.label]


def fields(table: Table) -> list[models.Field]:
    return sorted(table._meta.local_concrete_fields, key=lambda field: field.attname)


def in_use(alias: str) -> bool:
    has_runners = Runner._meta.db_table in connections[alias].introspection.table_names()
    return has_runners and Runner.objects.using(alias).filter(expires_at__gt=Now()).exists()


@contextmanager
def reading(alias: str) -> Iterator[Source]:
    """The database as it was at one moment. No writer waits meanwhile."""

    def rows(table: Table) -> Iterable[Row]:
        # JSON is copied as text, which keeps its order of keys, and tells its null from SQL's.
        columns = [
            Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
            for field in fields(table)
        ]
        return table._base_manager.using(alias).order_by().values_list(*columns).iterator(ROWS_AT_ONCE)

    database: Any = connections[alias]
    database.ensure_connection()
    database.transaction_mode = "DEFERRED"  # On SQLite, the usual mode would take the one write lock.
    with transaction.atomic(alias):
        if database.vendor == "postgresql":
            database.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        loader = MigrationLoader(database)
        if not loader.applied_migrations:
            raise CommandError(f"There is no data in {database.settings_dict['NAME']}. Check ZYGOTE_HOME.")
        yield Source(sorted(loader.applied_migrations), rows)


@contextmanager
def loading(source: Source) -> Iterator[int]:
    """Fills the empty database, and gives the number of rows. If the block fails, it is left empty."""
    wanted = tables(source.migrations)
    executor = MigrationExecutor(connection)
    _refuse_if_used(set(executor.loader.applied_migrations) - set(source.migrations))
    newest = dict(sorted(source.migrations))  # by app
    state = executor.migrate(list(newest.items()))
    # Some indexes are made on this signal, and are kept by triggers that must see each row come in.
    emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=[])
    with transaction.atomic(), connection.cursor() as cursor:
        for table in wanted:  # Migrating has made permissions and the like, under other ids.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
        count = sum(_insert(cursor, table, source.rows(table)) for table in wanted)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), wanted):
            cursor.execute(statement)
        yield count
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


def _refuse_if_used(later_migrations: set[Migration]) -> None:
    if in_use(connection.alias):
        raise CommandError("Zygote is running on the database that would be filled. Stop it first.")
    if later_migrations or (User._meta.db_table in connection.introspection.table_names() and User.objects.exists()):
        other = "a new folder in ZYGOTE_HOME" if connection.vendor == "sqlite" else "a new database in DATABASE_URL"
        raise CommandError(f"{connection.settings_dict['NAME']} is not empty, and is left as it is. Name {other}.")


def _insert(cursor: Any, table: Table, rows: Iterable[Row]) -> int:
    """Not by the ORM, which would stamp new times on the rows."""
    columns, quote = fields(table), connection.ops.quote_name
    into = f"{quote(table._meta.db_table)} ({', '.join(quote(str(field.column)) for field in columns)})"
    typed = [(at, field) for at, field in enumerate(columns) if not isinstance(field, AS_IN_JSON)]
    target, count = connections[connection.alias], 0

    def prepared() -> Iterator[Row]:
        nonlocal count
        for row in map(list, rows):
            for at, field in typed:
                row[at] = field.get_db_prep_save(field.to_python(row[at]), target)
            count += 1
            yield row

    try:
        if target.vendor == "postgresql":
            with target.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in prepared():
                    copy.write_row(row)
        else:
            left = prepared()
            while batch := list(islice(left, ROWS_AT_ONCE)):  # Given them all, Django would keep them all.
                cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", batch)
    except (DataError, IntegrityError) as error:
        fault = str(error).splitlines()[0]
        raise CommandError(f"A row of {table._meta.db_table} does not fit, so nothing was loaded: {fault}") from None
    return count
