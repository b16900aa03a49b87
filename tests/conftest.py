"""Fixtures for every test; tests/support/ shows their use.

    model                   a scripted chat-completions server
    served                  one `zygote serve` for the whole session
    product, new_product    a migrated data folder of the test's own, with nothing started
    postgres, redis         servers for the whole session
    page, new_page          Chromium

`pytest --postgres` runs Django's test database and bus on a PostgreSQL and a Redis that the run starts.
Tests marked `real_model` run only with ZYGOTE_TEST_OLLAMA set. With CI=true, a skip is a failure.
"""

import os
import shutil
import signal
from contextlib import ExitStack

import pytest

from tests.support.scripted import ScriptedModel
from tests.support.served import Product
from tests.support.services import Postgres, Redis


def pytest_configure():
    # Under nohup or `&` these are ignored, and would be by every process that a test starts and then signals.
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("ZYGOTE_TEST_OLLAMA"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("real_model")])
        items[:] = [item for item in items if not item.get_closest_marker("real_model")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))


def forbid_skip(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
    assert not scripted.faults, "\n".join(scripted.faults)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as service:
        yield service


@pytest.fixture(scope="session")
def redis():
    with Redis() as service:
        yield service


@pytest.fixture(scope="session")
def migrated_product(tmp_path_factory):
    """Makes products whose SQLite file is a copy of one that was migrated once."""
    template = Product(tmp_path_factory.mktemp("template"))
    template.run("migrate")

    def make(**env):
        made = Product(tmp_path_factory.mktemp("product"), **env)
        shutil.copytree(template.home, made.home, dirs_exist_ok=True)
        if "DATABASE_URL" in env:
            made.run("migrate")
        return made

    return make


@pytest.fixture
def new_product(migrated_product):
    with ExitStack() as products:
        yield lambda **env: products.enter_context(migrated_product(**env))


@pytest.fixture
def product(new_product):
    return new_product()


@pytest.fixture(scope="session")
def served(migrated_product):
    with migrated_product() as shared:
        shared.user("first-admin", admin=True)
        shared.serve()
        yield shared


@pytest.fixture(scope="session")
def chromium():
    from tests.support.browser import Chromium

    with Chromium() as browser:
        yield browser


@pytest.fixture
def new_page(chromium, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Django would take Playwright's loop for async code.
    with chromium.driving():
        yield chromium.new_page
        for context in chromium.browser.contexts:
            context.close()


@pytest.fixture
def page(new_page):
    return new_page()
