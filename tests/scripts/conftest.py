import pytest

from tests.runtime.conftest import backing, runtime  # noqa: F401
from tests.scripts.stage import Stage


@pytest.fixture
def stage(runtime, model):  # noqa: F811
    logged, stage = len(runtime.log), Stage(runtime, model)
    yield stage
    if stage.organism:
        stage.check_records()
    assert "Traceback" not in runtime.log[logged:], runtime.log[logged:]
