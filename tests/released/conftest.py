import pytest


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def create_database_env(request):
    """A function that returns the environment variables for a new, empty database."""
    if request.param == "sqlite":
        return dict
    postgres = request.getfixturevalue("postgres")
    return lambda: {"DATABASE_URL": postgres.new_database()}
