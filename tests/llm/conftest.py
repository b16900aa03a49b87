import pytest

from cells.llm import close_clients
from tests.llm.provider import Provider


@pytest.fixture(autouse=True)
async def closed_clients():
    yield
    await close_clients()


@pytest.fixture
async def provider():
    started = Provider()
    await started.start()
    yield started
    await started.runner.cleanup()
