import pytest

from tests.runtime.conftest import backing, runtime  # noqa: F401
from tests.tissues.bench import Bench


@pytest.fixture
def bench(runtime, model):  # noqa: F811
    logged = len(runtime.log)
    user = runtime.user(admin=True)
    user.use(model)
    yield Bench(user)
    assert "Traceback" not in runtime.log[logged:], runtime.log[logged:]
