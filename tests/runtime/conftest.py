import os

import pytest

from tests.runtime.play import Play


@pytest.fixture(scope="session")
def backing(request):
    """Gives the environment of a new, empty deployment: on PostgreSQL and Redis if the run has `--postgres`."""
    if not request.config.getoption("postgres"):
        return dict
    postgres = request.getfixturevalue("postgres")
    return lambda: {
        "DATABASE_URL": postgres.new_database(),
        "REDIS_URL": os.environ["REDIS_URL"],
        "ZYGOTE_SECRET_KEY": "a key that only the tests of the runtime use, and that is long enough",
    }


@pytest.fixture(scope="session")
def runtime(migrated_product, backing):
    with migrated_product(**backing()) as product:
        product.serve()
        yield product


@pytest.fixture
def new_play(runtime, model):
    """Its arguments are the fields of the saved model."""
    plays, logged = [], len(runtime.log)

    def make(**fields):
        user = runtime.user(admin=True)
        user.use(model, **fields)
        plays.append(Play(user, model))
        return plays[-1]

    yield make
    for play in plays:
        if play.organism:
            play.check_records()
    assert "Traceback" not in runtime.log[logged:], runtime.log[logged:]


@pytest.fixture
def play(new_play):
    return new_play()
