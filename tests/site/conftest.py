import sqlite3
from contextlib import closing

import pytest

from tests.support.scripted import call, calls, reply


@pytest.fixture
def operator(new_product, model):
    """A product with no saved model, whose environment names the scripted one."""
    return new_product(OPENAI_BASE_URL=model.url)


def delegating(child=lambda request: reply("Eight.")):
    """A script whose root has one researcher count, and passes its reply on."""

    def script(request):
        if request.task.startswith("Count"):
            return child(request)
        if not request.results:
            return calls(call("spawn", phenotype="researcher", task="Count the planets."))
        return f"My researcher says: {request.results[-1]}"

    return script


def sql(product, query):
    with closing(sqlite3.connect(product.home / "zygote.sqlite3")) as database:
        return {value for [value] in database.execute(query)}
