import pytest

from organisms.documents import tasks
from tests.api.conftest import admin, organism, outsider, owner, path, team, teammate, viewer  # noqa: F401
from tests.runtime.conftest import backing, new_play, play, runtime  # noqa: F401

collect_ignore = [] if tasks.HAS_SEMANTIC else ["test_semantic.py"]


@pytest.fixture(autouse=True)
def by_words_alone(monkeypatch):
    """In this process, whether or not the extra `semantic` is installed."""
    monkeypatch.setattr(tasks, "HAS_SEMANTIC", False)
