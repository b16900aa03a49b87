import threading

import pytest
from django.db import transaction

from organisms import jobs
from tests.support.processes import free_port, wait_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def ran(monkeypatch, settings):
    settings.REDIS_URL = ""
    monkeypatch.setattr(jobs, "_declared", {})
    return {}


def noting(ran):
    return jobs.job(lambda name: ran.update({name: threading.current_thread()}))


def test_a_job_starts_only_once_its_transaction_has_committed(ran):
    note = noting(ran)
    with transaction.atomic():
        note.later("undone")
        transaction.set_rollback(True)
    with transaction.atomic():
        note.later("done")
        assert not ran
    assert list(wait_for(lambda: ran)) == ["done"]


def test_while_redis_is_away_a_job_runs_in_this_process(ran, settings, monkeypatch):
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}/0"
    monkeypatch.setattr(jobs, "celery_app", jobs.celery_app.__wrapped__)
    noting(ran).later("anyway")
    wait_for(lambda: ran)


def test_at_once_does_not_wait_for_the_jobs_that_a_job_starts(ran):
    note = noting(ran)
    with jobs.at_once():
        jobs.job(lambda: (note("first"), note.later("second"))).later()
    assert ran["first"] is threading.current_thread()
    assert wait_for(lambda: ran.get("second")) is not threading.current_thread()
