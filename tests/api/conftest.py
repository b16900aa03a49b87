import pytest

from accounts.actions import add_member, create_team
from organisms.actions import create_organism
from tests.api.people import Person


@pytest.fixture
def owner(db):
    person = Person("olive")
    person.save_model()
    return person


@pytest.fixture
def admin(db):
    return Person("ada")


@pytest.fixture
def team(admin, owner):
    made = create_team(admin.user, "analysts")
    add_member(admin.user, made, "olive")
    return made


@pytest.fixture
def teammate(admin, team):
    person = Person("tom")
    person.save_model("toms")
    add_member(admin.user, team, "tom")
    return person


@pytest.fixture
def viewer(admin, team):
    person = Person("vera")
    add_member(admin.user, team, "vera", "viewer")
    return person


@pytest.fixture
def outsider(db):
    return Person("otto")


@pytest.fixture
def organism(owner, team):
    return create_organism(owner.user, "Minutes", team=team)


@pytest.fixture
def path(organism):
    return f"organisms/{organism.pk}/"
