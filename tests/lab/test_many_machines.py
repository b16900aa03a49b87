"""On PostgreSQL and Redis, with two runners that both conduct the trial, and no Celery."""

import pytest

from tests.lab.conftest import ADDER, PRICES, evolve, finished
from tests.lab.players import breeders, learner, sums


def test_no_run_is_made_twice(new_product, postgres, redis, model):
    product = new_product(DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url, ZYGOTE_SECRET_KEY="s" * 64)
    product.start("runner")
    product.serve()
    ada = product.user(admin=True)
    ada.use(model, **PRICES)
    ada.create("phenotypes/", **ADDER)
    model.script = learner
    tasks = [{"text": task["text"] + "\x00", "expected": task["expected"]} for task in sums(12)]
    report = finished(ada, ada.create("improvements/", phenotype="adder", tasks=tasks, generations=2, population=2))

    assert (report["runs"]["done"], model.received) == (24, 25)
    assert report["spent_usd"] == pytest.approx(model.bill(*PRICES.values()))
    assert ada.post(f"trials/{report['id']}/accept/").status_code == 200
    assert ada.post(f"trials/{report['id']}/resume/").status_code == 202
    assert ada.delete(f"trials/{report['id']}/").status_code == 204

    model.script = breeders()
    prompt, evolution = evolve(ada)
    assert len(evolution["ideas"]) == 18 and len(ada.list(f"organisms/{prompt['organism']}/evolutions/")) == 1
