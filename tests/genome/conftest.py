from types import SimpleNamespace

import pytest
from django.test import Client

from accounts.models import Membership, Role, Team, User


def mind(name="helper", **fields):
    return {"name": name, "description": "A task in, an answer out.", "system_prompt": "Help."} | fields


@pytest.fixture
def people(db):
    """A signed-in client for each role in one team, for an outsider and for a site admin."""
    team = Team.objects.create(name="Lab")
    clients = {}
    for name in (*Role.values, "outsider", "root"):
        user = User.objects.create(username=name, is_superuser=name == "root", is_staff=name == "root")
        if name in Role.values:
            Membership.objects.create(team=team, user=user, role=name)
        clients[name] = Client()
        clients[name].force_login(user)
        clients[name].user = user
    return SimpleNamespace(team=team, **clients)


@pytest.fixture
def folder(settings, tmp_path):
    """The operator's phenotypes."""
    settings.ZYGOTE_HOME = tmp_path
    (tmp_path / "phenotypes").mkdir()
    return tmp_path / "phenotypes"
