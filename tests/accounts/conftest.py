import pytest
from rest_framework.test import APIClient

from accounts import actions
from accounts.operator import ADDRESS_VARIABLES, KEY_VARIABLES
from tests.support.processes import free_port
from tests.support.served import PASSWORD


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch):
    for name in {*KEY_VARIABLES.values(), *ADDRESS_VARIABLES.values()}:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")


@pytest.fixture
def person(db):
    """Makes a user whose `api` is a REST client with their token, and whose `web` is signed in."""

    def make(name, admin=False):
        user, token, _ = actions.add_user(name, admin)
        user.set_password(PASSWORD)
        user.save()
        user.api, user.web = Rest(token), APIClient()
        user.web.default_format = "multipart"
        user.web.force_login(user)
        return user

    return make


@pytest.fixture
def root(person):
    return person("root", admin=True)


@pytest.fixture
def ada(person):
    return person("ada")


@pytest.fixture
def bob(person):
    return person("bob")


class Rest:
    def __init__(self, token):
        self.client = APIClient(headers={"Authorization": f"Bearer {token}"})

    def __call__(self, method, path, status, /, **body):
        address = path if path.startswith("http") else f"/api/v1/{path}"
        send = getattr(self.client, method.lower())
        response = send(address) if method == "GET" else send(address, body, format="json")
        assert response.status_code == status, response.content
        return response.json() if response.content else None
