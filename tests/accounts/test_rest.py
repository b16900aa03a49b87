import pytest
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from accounts import actions
from accounts.api.urls import urlpatterns
from accounts.models import ApiToken
from tests.accounts.conftest import Rest
from tests.support.served import PASSWORD


def test_a_token_is_shown_once_and_can_be_revoked(ada, bob):
    made = ada.api("POST", "tokens/", 201, name="laptop")
    with_it = Rest(made["token"])
    assert with_it("GET", "me/", 200)["username"] == "ada"
    assert made["token"] not in str([ada.api("GET", "tokens/", 200), list(ApiToken.objects.values())])

    bob.api("DELETE", f"tokens/{made['id']}/", 404)
    ada.api("DELETE", f"tokens/{made['id']}/", 204)
    assert with_it("GET", "me/", 401)["code"] == "authentication_failed"


def test_an_admin_invites_a_user_and_never_an_admin(root, ada, client):
    ada.api("POST", "invitations/", 403)
    root.api("POST", "invitations/", 400, admin=True)
    kept, revoked = (root.api("POST", "invitations/", 201, note=note) for note in ("Cy", "Di"))
    root.api("DELETE", f"invitations/{revoked['id']}/", 204)
    assert client.get(revoked["url"]).status_code != 200 == client.get(kept["url"]).status_code
    assert [{**each, "url": kept["url"]} for each in root.api("GET", "invitations/", 200)["results"]] == [kept]

    assert not actions.redeem(kept["url"].split("/")[-2], PASSWORD, "cy").is_superuser
    assert root.api("GET", "invitations/", 200)["results"] == []


def test_a_deactivated_users_token_stops_working(ada):
    ada.is_active = False
    ada.save()
    ada.api("GET", "me/", 401)


def test_a_token_costs_one_query(ada, django_assert_num_queries):
    with django_assert_num_queries(1):
        ada.api("GET", "me/", 200)


def test_no_credentials(client):
    response = client.get("/api/v1/me/")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert response.json().keys() == {"code", "detail"}


def test_pages_miss_nothing_when_rows_go_meanwhile(ada):
    ids = [ada.api("POST", "teams/", 201, name=f"t{n}")["id"] for n in range(5)]
    first = ada.api("GET", "teams/?limit=3", 200)
    ada.api("DELETE", f"teams/{ids[0]}/", 204)
    second = ada.api("GET", first["next"], 200)
    assert ([team["id"] for team in first["results"] + second["results"]], second["next"]) == (ids, None)


@pytest.mark.parametrize("query", ["limit=0", "limit=many", "cursor=%%%", "cursor=cD1hYmM="])
def test_a_bad_page_names_its_parameter(ada, query):
    assert list(ada.api("GET", f"teams/?{query}", 400)["fields"]) == [query.partition("=")[0]]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"null", b"\xff", b"[" * 100_000, b'{"name": "\\ud800"}', b'{"\\ud800": 1}'], ids=range(7)
)
def test_a_broken_body_is_a_400(ada, body):
    response = ada.api.client.post("/api/v1/teams/", body, content_type="application/json")
    assert (response.status_code, response.json().keys()) == (400, {"code", "detail", "fields"})


def test_the_schema_is_valid_and_never_promises_a_key(capsys):
    schema = SchemaGenerator(patterns=urlpatterns).get_schema(public=True)
    validate_schema(schema)
    parts = schema["components"]["schemas"]
    assert "api_key" in parts["ProviderRequest"]["properties"].keys() - parts["Provider"]["properties"].keys()
    assert "/teams/{id}/members/{username}/" in schema["paths"]
    assert capsys.readouterr().err == ""
