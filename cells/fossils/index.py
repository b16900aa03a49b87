"""The full-text index of `Fossil.words`: FTS5 on SQLite, and GIN on PostgreSQL."""

import json
from collections.abc import Sequence
from typing import Any

from django.db import connection, connections
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from cells.fossils.models import Fossil

TABLE = Fossil._meta.db_table
ARRAY = f"string_to_array({TABLE}.words, ' ')"
MATCHES_A_WORD = 100

DEFINITIONS = {
    "sqlite": [
        f"""CREATE VIRTUAL TABLE IF NOT EXISTS fossil_words
            USING fts5(words, content={TABLE}, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)""",
        f"""CREATE TRIGGER IF NOT EXISTS fossil_added AFTER INSERT ON {TABLE} BEGIN
            INSERT INTO fossil_words (rowid, words) VALUES (new.id, new.words); END""",
        f"""CREATE TRIGGER IF NOT EXISTS fossil_deleted AFTER DELETE ON {TABLE} BEGIN
            INSERT INTO fossil_words (fossil_words, rowid, words) VALUES ('delete', old.id, old.words); END""",
    ],
    # Every look-up reads the whole pending list, so that is kept short.
    "postgresql": [
        f"CREATE INDEX IF NOT EXISTS fossil_words ON {TABLE} USING gin ({ARRAY}) WITH (gin_pending_list_limit = 128)"
    ],
}

# One bounded look-up for each word, so the cost does not grow with how common the words are.
# `IS TRUE` and `+ 0` keep PostgreSQL on the word index.
PROBES = {
    "sqlite": f"""
        SELECT (SELECT json_group_array(id) FROM (
            SELECT {TABLE}.id FROM fossil_words CROSS JOIN {TABLE} ON {TABLE}.id = fossil_words.rowid
            WHERE fossil_words MATCH probe.value AND {{wanted}} ORDER BY fossil_words.rowid DESC LIMIT {MATCHES_A_WORD}
        )) FROM json_each(%s) AS probe""",
    "postgresql": f"""
        SELECT to_json(ARRAY(
            SELECT id FROM {TABLE} WHERE {ARRAY} @> probe.first AND {ARRAY} && probe.others AND ({{wanted}}) IS TRUE
            ORDER BY id + 0 DESC LIMIT {MATCHES_A_WORD}
        ))::text FROM json_to_recordset(%s) AS probe(first text[], others text[])""",
}


def create(using: str, **_: Any) -> None:
    """After every migration, because SQLite drops a table's triggers when it is altered."""
    database = connections[using]
    if TABLE in database.introspection.table_names():
        with database.cursor() as cursor:
            for statement in DEFINITIONS[database.vendor]:
                cursor.execute(statement)


def with_all(fossils: QuerySet[Fossil], words: Sequence[str]) -> QuerySet[Fossil]:
    if connection.vendor == "postgresql":
        return fossils.filter(RawSQL(f"{ARRAY} @> %s::text[]", [list(words)], BooleanField()))
    matches = RawSQL("SELECT rowid FROM fossil_words WHERE fossil_words MATCH %s", [_joined("AND", words)])
    return fossils.filter(id__in=matches)


def matches(fossils: QuerySet[Fossil], words: Sequence[str]) -> list[list[int]]:
    """For each word, the newest ids among those that have it and a later word too. `fossils` may join no table."""
    pairs = [(word, words[at + 1 :] or [word]) for at, word in enumerate(words[:-1] or words)]
    probes: list[Any] = [
        {"first": [word], "others": others}
        if connection.vendor == "postgresql"
        else f'"{word}" AND ({_joined("OR", others)})'
        for word, others in pairs
    ]
    wanted, values = fossils.query.get_compiler(connection=connection).compile(fossils.query.where)
    with connection.cursor() as cursor:
        cursor.execute(PROBES[connection.vendor].format(wanted=wanted), [*values, json.dumps(probes)])
        return [json.loads(ids) for (ids,) in cursor.fetchall()]


def _joined(operator: str, words: Sequence[str]) -> str:
    return f" {operator} ".join(f'"{word}"' for word in words)
