import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.services import Postgres
from zygote_site.postgres.cursor import BlockingCursor


@pytest.fixture
def run():
    with ThreadPoolExecutor(1) as thread:
        yield lambda connection, *query: thread.submit(connection.execute, *query).result()


def test_a_transaction_begins_with_its_first_statement(postgres, run):
    with psycopg.connect(postgres.new_database(), cursor_factory=BlockingCursor) as connection:
        run(connection, "CREATE TABLE notes (text text UNIQUE)")
        connection.commit()
        assert run(connection, "INSERT INTO notes VALUES (%s), (%s)", ["it's; 50%", "é"]).rowcount == 2
        assert run(connection, "SELECT * FROM notes ORDER BY 1").fetchall() == [("it's; 50%",), ("é",)]
        with pytest.raises(psycopg.errors.UniqueViolation):
            run(connection, "INSERT INTO notes VALUES ('é')")
        connection.rollback()
        assert run(connection, "SELECT count(*) FROM notes").fetchone() == (0,)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["stopped", "crashed"])
def test_a_lost_server_is_an_outage_and_no_fault_of_the_query(run, how):
    with Postgres() as server:
        connection = psycopg.connect(server.new_database(), cursor_factory=BlockingCursor, autocommit=True)
        server.restart(how)
        for _ in range(2):
            with pytest.raises(psycopg.OperationalError):
                run(connection, "SELECT 1")
