"""The usual slips of a first REST call."""

from django.test import Client

from tests.api.conftest import outsider  # noqa: F401
from tests.api.people import body_of

# ruff: noqa: F811


def test_a_post_without_its_slash_stays_a_post(outsider):
    made = outsider.http.post("/api/v1/organisms", {"name": "Tides"}, "application/json", follow=True)
    assert body_of(made, 201)["name"] == "Tides"


def test_a_missing_token_or_content_type_is_named(outsider):
    assert "Bearer TOKEN" in body_of(Client().get("/api/v1/me/"), 401)["detail"]
    assert "application/json" in body_of(outsider.http.post("/api/v1/organisms/", {"name": "x"}), 415)["detail"]
