import pytest

from accounts import actions
from accounts.addresses import base_url_for
from accounts.models import Provider
from accounts.offers import offers_for
from accounts.signals import models_changed

KEY = "sk-very-secret-0123456789"
NEAR = "http://127.0.0.1:9/v1"  # saved, never dialled


def claude(user, **more):
    return user.api("POST", "providers/", 201, **{"name": "claude", "kind": "anthropic", "api_key": KEY} | more)


def test_a_key_is_usable_but_shows_nowhere(root):
    made = claude(root, api_key=f"  {KEY}\n")
    model = root.api("POST", "models/", 201, name="m", provider="claude", model_id="claude-haiku-4-5")
    offers = offers_for([root.pk])[root.pk]
    assert (offers.default.api_key, made["has_key"], made["base_url"]) == (KEY, True, "https://api.anthropic.com")

    pages = ["/providers/", f"/providers/{made['id']}/", "/models/", f"/models/{model['id']}/", "/api/v1/providers/"]
    pages += ["/admin/", f"/admin/accounts/user/{root.pk}/change/"]
    answers = [root.web.get(page) for page in pages]
    assert {answer.status_code for answer in answers} == {200}
    shown = str([made, model, offers, *(answer.text for answer in answers)])
    assert KEY not in shown + str(list(Provider.objects.values()))
    assert Provider.objects.get().sealed_key not in shown and root.password not in shown


@pytest.mark.parametrize("change", [{"base_url": NEAR}, {"kind": "groq"}])
def test_a_key_does_not_follow_a_new_address(root, change):
    path = f"providers/{claude(root)['id']}/"
    assert list(root.api("PATCH", path, 400, **change)["fields"]) == ["api_key"]
    assert root.api("PATCH", path, 200, name="renamed", base_url="https://api.anthropic.com/")["has_key"]
    assert root.api("PATCH", path, 200, **change, api_key="new")["base_url"] != "https://api.anthropic.com"


def test_a_changed_secret_is_explained_and_can_be_mended(ada, settings):
    provider = actions.save_provider(ada, name="claude", kind="anthropic", api_key=KEY)
    actions.save_model(ada, name="m", provider=provider, model_id="claude-haiku-4-5")
    settings.SECRET_KEY = "another secret"

    offer = offers_for([ada.pk])[ada.pk].default
    assert "different site secret" in offer.fault == ada.api("GET", "models/", 200)["results"][0]["fault"]
    with pytest.raises(RuntimeError, match="different site secret"):
        offer.admit("93.184.216.34", 443)
    ada.web.force_login(ada)
    assert "different site secret" in ada.web.get("/providers/").text

    ada.api("PATCH", f"providers/{provider.pk}/", 200, api_key="again")
    assert offers_for([ada.pk])[ada.pk].default.fault == ""


def test_only_an_admin_or_the_operator_allows_a_private_address(root, ada, settings):
    near = {"name": "near", "kind": "openai_compatible", "base_url": NEAR}
    root.api("POST", "providers/", 201, **near)
    assert ada.api("POST", "providers/", 400, **near)["code"] == "target_blocked"
    settings.ZYGOTE_ALLOW_PRIVATE = ["127.0.0.1:9"]
    ada.api("POST", "providers/", 201, **near)


def test_others_providers_and_models_do_not_exist(ada, bob):
    provider = claude(ada)
    model = ada.api("POST", "models/", 201, name="m", provider="claude", model_id="claude-haiku-4-5")
    for path in (f"providers/{provider['id']}/", f"models/{model['id']}/"):
        for method in ("GET", "PATCH", "DELETE"):
            assert bob.api(method, path, 404) == bob.api(method, "providers/999/", 404)
        assert {bob.web.get(f"/{path}").status_code, bob.web.post(f"/{path}delete/").status_code} == {404}
    assert "provider" in bob.api("POST", "models/", 400, name="m", provider="claude", model_id="x")["fields"]
    assert bob.api("GET", "models/", 200) == {"results": [], "next": None}


def test_a_keyless_provider_can_be_opened_to_all(root, ada):
    assert (
        "open_to_all"
        in root.api("POST", "providers/", 400, name="c", kind="groq", api_key="k", open_to_all=True)["fields"]
    )
    path = f"providers/{root.api('POST', 'providers/', 201, name='lab', kind='ollama', open_to_all=True)['id']}/"
    root.api("POST", "models/", 201, name="shared", provider="lab", model_id="qwen3")
    offer = offers_for([ada.pk])[ada.pk].default
    assert (offer.name, offer.admit, offer.local) == ("shared", None, True)

    ada.api("PATCH", path, 403, base_url=NEAR)
    root.api("PATCH", path, 400, api_key="k")
    ada.api("POST", "models/", 201, name="mine", provider="lab", model_id="llama3")
    offers = offers_for([ada.pk, root.pk])
    assert (offers[ada.pk].default.name, set(offers[root.pk].saved)) == ("mine", {"shared"})

    root.api("PATCH", path, 200, open_to_all=False)
    assert offers_for([ada.pk])[ada.pk].get("shared") is None
    assert "no longer open" in offers_for([ada.pk])[ada.pk].get("mine").fault


def test_one_model_is_the_default(ada):
    claude(ada)
    first, second = (
        ada.api("POST", "models/", 201, name=n, provider="claude", model_id="claude-haiku-4-5") for n in "ab"
    )
    assert (first["default"], second["default"]) == (True, False)
    ada.api("PATCH", f"models/{second['id']}/", 200, default=True)
    assert offers_for([ada.pk])[ada.pk].default.name == "b"
    ada.api("DELETE", f"models/{second['id']}/", 204)
    assert offers_for([ada.pk])[ada.pk].default.name == "a"


def test_a_change_is_announced_after_commit(ada, django_capture_on_commit_callbacks):
    heard = []

    def listen(user_id, **_):
        heard.append(user_id)

    models_changed.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        claude(ada)
        assert heard == []
    assert heard == [ada.pk]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", ""),
        ("name", "a\nb"),
        ("name", "a\x00"),
        ("name", "x" * 101),
        ("kind", "skynet"),
        ("api_key", ""),
        ("api_key", "two words"),
        ("api_key", "k\r\nX-Header: 1"),
        ("base_url", "file:///etc/hosts"),
        ("base_url", "http://user:password@127.0.0.1/"),
        ("base_url", "http://[::1"),
        ("base_url", "http://127.0.0.1:99999"),
        ("max_concurrency", 0),
        ("apikey", "misspelt"),
    ],
)
def test_a_bad_provider_names_its_field(root, field, value):
    refusal = root.api("POST", "providers/", 400, **{"name": "p", "kind": "anthropic", "api_key": KEY, field: value})
    assert list(refusal["fields"]) == [field]
    assert not Provider.objects.exists()


@pytest.mark.parametrize(("field", "value"), [("input_price", -1), ("output_price", "nan"), ("context_window", 10**12)])
def test_a_bad_model_names_its_field(ada, field, value):
    claude(ada)
    refusal = ada.api("POST", "models/", 400, name="m", provider="claude", model_id="x", **{field: value})
    assert list(refusal["fields"]) == [field]


@pytest.mark.parametrize(
    ("kind", "typed", "meant"),
    [
        ("ollama", "0.0.0.0", "http://127.0.0.1:11434"),
        ("ollama", ":8080", "http://127.0.0.1:8080"),
        ("ollama", "http://box:11434/v1/", "http://box:11434"),
        ("ollama", "[::1]:5", "http://[::1]:5"),
        ("anthropic", "https://api.anthropic.com/v1/messages", "https://api.anthropic.com"),
        ("openai_compatible", " HTTP://Box:8000 ", "http://box:8000/v1"),
        ("openai_compatible", "https://example.com/api/v1/chat/completions", "https://example.com/api/v1"),
        ("gemini", "", "https://generativelanguage.googleapis.com/v1beta/openai"),
        ("groq", "https://api.groq.com", "https://api.groq.com/openai/v1"),
    ],
)
def test_an_address_is_read_as_people_write_it(kind, typed, meant):
    assert base_url_for(kind, typed) == meant == base_url_for(kind, meant)
