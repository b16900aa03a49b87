import threading

import pytest

from tests.support.browser import sign_in


@pytest.fixture
def ada(served, model):
    user = served.user(admin=True)
    user.use(model, input_price=3, output_price=15)
    return user


@pytest.fixture
def organism(ada):
    return ada.create("organisms/", name="Tides", settings={"appraisal": "self"})


@pytest.fixture
def tab(page, ada):
    """Ada's browser. Whatever it did, nothing may have thrown or been blocked."""
    sign_in(page, ada)
    yield page
    assert page.problems == []


@pytest.fixture
def gate():
    """Holds a scripted reply back until it is set."""
    event = threading.Event()
    yield event
    event.set()
