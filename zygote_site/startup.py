"""What every command does before its work."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.apps import apps
from django.conf import settings
from django.db import connection

MIGRATION_LOCK = int.from_bytes(b"zygote")


def configure() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "zygote_site.settings")
    if not apps.ready:
        django.setup()


def unapplied_migrations() -> int:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def alone() -> Iterator[None]:
    """Meanwhile, no other process starts up on this database."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        from filelock import FileLock

        with FileLock(settings.ZYGOTE_HOME / "migrate.lock"):
            yield


def prepare() -> None:
    """Sets Django up and migrates. Of several processes that start together, one migrates and the others wait."""
    from django.core.management import call_command

    configure()
    with alone():
        if unapplied_migrations():
            if sys.stderr.isatty():
                print("Setting up the database...", file=sys.stderr, flush=True)
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    connection.close()
