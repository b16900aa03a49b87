from argparse import Namespace

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, connections
from django.db.utils import ConnectionHandler

from organisms.text import counted
from zygote_site.addresses import sqlite
from zygote_site.startup import alone, configure


def run(options: Namespace) -> None:
    configure()
    if connection.vendor != "postgresql":
        raise CommandError("Set DATABASE_URL to the empty PostgreSQL database that the data is to move to.")
    old = sqlite(settings.ZYGOTE_HOME)
    if not old["NAME"].exists():
        raise CommandError(f"There is no {old['NAME']} to move. Check ZYGOTE_HOME.")
    connections["old"] = ConnectionHandler({"default": {}, "old": old})["old"]

    from zygote_site.backups.tables import in_use, loading, reading

    if in_use("old"):
        raise CommandError("Zygote is still running on SQLite, and its next writes would be lost. Stop it first.")
    with alone(), reading("old") as source, loading(source) as rows:
        pass
    print(f"Copied {counted(rows, 'row')}. Keep DATABASE_URL set from now on; {old['NAME']} is unchanged.")
