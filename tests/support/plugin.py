"""`pytest --postgres`. A plugin, since Django reads its settings before any conftest.py is loaded."""

import os
import re
from contextlib import ExitStack

import pytest


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Use a PostgreSQL and a Redis that this run starts.")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config):
    from tests.support.served import FOREIGN
    from tests.support.services import Postgres, Redis

    for name in list(os.environ):
        if FOREIGN.fullmatch(name) and not re.match("ZYGOTE_TEST_|DJANGO_", name):
            del os.environ[name]
    if early_config.known_args_namespace.postgres:
        services = ExitStack()
        early_config.add_cleanup(services.close)
        try:
            os.environ["DATABASE_URL"] = services.enter_context(Postgres()).new_database()
            os.environ["REDIS_URL"] = services.enter_context(Redis()).url
        except pytest.skip.Exception as missing:
            raise pytest.UsageError(missing.msg) from None
    return (yield)
