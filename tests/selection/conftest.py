import pytest

from tests.runtime.conftest import backing, new_play, runtime  # noqa: F401
from tests.selection.stage import judged


@pytest.fixture
def play(new_play):  # noqa: F811
    return judged(new_play())
