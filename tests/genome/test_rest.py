import json

import pytest
import yaml
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from genome.api.urls import urlpatterns
from genome.folders import built_in
from tests.genome.conftest import mind

URL = "/api/v1/phenotypes/"


def send(client, method, path="", body=None):
    return client.generic(method, URL + path, json.dumps(body), "application/json")


def test_a_phenotype_lives_through_its_versions(people):
    client = people.member
    created = send(client, "POST", body=mind(params={"z": {}, "a": {}}, system_prompt="N\0L \ud800"))
    assert created.status_code == 201
    first = client.get(f"{URL}{created.json()['id']}/").json()
    assert (first["version"], first["origin"], list(first["params"])) == (1, "owner", ["z", "a"])
    assert send(client, "POST", body=mind()).json()["code"] == "name_taken"

    assert send(client, "PUT", "helper/", first).json()["version"] == 1
    assert send(client, "PATCH", "helper/", {"model": "big"}).json()["version"] == 2
    stale = send(client, "PUT", "helper/", first | {"model": "small"})
    assert (stale.status_code, stale.json()["code"]) == (409, "stale_version")
    assert send(client, "PATCH", "helper/", {"model": None, "name": "aide"}).json()["model"] is None

    history = client.get(URL + "aide/versions/").json()["results"]
    assert [(each["version"], each["blueprint"].get("model")) for each in history] == [(3, None), (2, "big"), (1, None)]
    assert client.delete(URL + "aide/").status_code == 204
    assert client.get(URL + "aide/").status_code == 404


def test_yaml_goes_in_and_comes_out(people):
    text = "name: norway\r\ndescription: no\r\nsystem_prompt: |\r\n  Én.\r\n  To.\r\n".encode("utf-16")
    assert people.member.post(URL, text, content_type="application/yaml").status_code == 201
    written = people.member.get(URL + "norway/", headers={"Accept": "application/yaml"}).content
    assert yaml.safe_load(written).items() >= {"description": "no", "system_prompt": "Én.\nTo.\n"}.items()
    assert people.member.put(URL + "norway/", written, content_type="text/yaml").json()["version"] == 1
    assert "Line 1" in people.member.post(URL, "a: b: c", content_type="text/yaml").json()["fields"]["yaml"][0]


@pytest.mark.parametrize(
    ("body", "field"),
    [([], "body"), (mind(tools=["spwan"]), "tools"), (mind(team="x"), "team"), ({"\ud800": 1}, "name")],
)
def test_bad_input_names_its_field(people, body, field):
    refused = send(people.member, "POST", body=body)
    assert refused.status_code == 400 and field in refused.json()["fields"]


def test_the_list_pages_through_what_each_name_means(people):
    send(people.member, "POST", body=mind("critic"))
    send(people.outsider, "POST", body=mind("secret"))
    listed, url = [], URL + "?limit=7"
    while url:
        page = people.member.get(url).json()
        listed, url = listed + page["results"], page["next"]
    assert [each["name"] for each in listed] == sorted(built_in())
    assert [each["name"] for each in listed if each["origin"] != "builtin"] == ["critic"]


def test_a_built_in_phenotype_is_replaced_never_changed(people):
    assert send(people.root, "PATCH", "critic/", {"model": "m"}).status_code == 403
    send(people.root, "POST", body=mind("critic"))
    assert people.root.delete(URL + "critic/").status_code == 204
    assert people.root.get(URL + "critic/").json()["origin"] == "builtin"


@pytest.mark.parametrize(
    ("who", "read", "write"),
    [("admin", 200, 200), ("member", 200, 403), ("viewer", 200, 403), ("outsider", 404, 404), ("root", 404, 404)],
)
def test_a_team_reads_its_phenotypes_and_its_admins_change_them(people, who, read, write):
    id = send(people.admin, "POST", body=mind(team=people.team.pk)).json()["id"]
    client = getattr(people, who)
    for path in (f"{id}/", f"{id}/versions/", f"helper/?team={people.team.pk}", f"?team={people.team.pk}"):
        assert client.get(URL + path).status_code == read
    assert send(client, "PATCH", f"{id}/", {"model": "m"}).status_code == write
    assert send(client, "POST", body=mind("more", team=people.team.pk)).status_code == {200: 201}.get(write, write)
    assert client.delete(f"{URL}{id}/").status_code == {200: 204}.get(write, write)


def test_only_a_site_admin_changes_site_wide_ones_and_only_on_purpose(people):
    assert send(people.member, "POST", "?site=true", mind()).status_code == 403
    id = send(people.root, "POST", "?site=true", mind()).json()["id"]
    assert people.member.get(URL + "helper/").json()["origin"] == "site"
    assert people.member.delete(f"{URL}{id}/").status_code == 403
    assert people.root.delete(URL + "helper/").status_code == 403
    assert people.root.delete(URL + "helper/?site=true").status_code == 204


def test_the_openapi_schema_is_valid_and_lists_what_a_reply_holds(people):
    schema = SchemaGenerator(patterns=urlpatterns).get_schema(public=True)
    validate_schema(schema)
    components = schema["components"]["schemas"]
    assert set(components["Phenotype"]["properties"]) == set(people.member.get(URL + "stem/").json())
    assert components["PhenotypeRequest"]["required"] == ["name", "description"]
    assert "required" not in components["PatchedPhenotypeRequest"]
    assert {"cursor", "limit", "team"} <= {
        each["name"] for each in schema["paths"]["/phenotypes/"]["get"]["parameters"]
    }
