import pytest

from benchmarks.chaos.storm import storm
from benchmarks.team import on_many_machines
from tests.support.services import Postgres, Redis


@pytest.mark.timeout(900)
def test_a_short_storm_breaks_no_promise(new_product):
    with Postgres() as postgres, Redis() as redis:
        product = new_product(**on_many_machines(postgres, redis))
        outcome = storm(product, postgres, redis, seed=2, faults=11, organisms=5)
    assert outcome.complaints == []
    assert len(outcome.faults) >= 7
    assert outcome.prompts >= 6
