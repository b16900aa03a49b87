import pytest

from accounts.offers import offers_for
from tests.accounts.servers import ollama, site

HTMX = {"HX-Request": "true"}


def gateway(request):
    known = "good-key" in (request.headers["Authorization"] or "")
    return {"data": [{"id": "text-embedding-3"}, {"id": "house"}, {"id": "<b>bold"}]} if known else 401


def test_a_provider_is_saved_only_once_it_answers_and_only_once(root):
    with site(gateway) as server:
        form = {"kind": "openai_compatible", "base_url": server.url}
        refused = root.web.post("/start/", form | {"api_key": "wrong-key"}, headers=HTMX)
        assert "The test failed" in refused.text and "wrong-key" not in refused.text
        assert not root.providers.exists()

        first, second = (root.web.post("/start/", form | {"api_key": "good-key"}).url for _ in range(2))
        assert first == second == f"/start/{root.providers.get().pk}/"
        listing = root.web.get(f"/providers/{root.providers.get().pk}/listing/").text
    assert "house" in listing and "embedding" not in listing and "<b>" not in listing


def test_a_server_that_lists_nothing_can_be_used_by_hand(root):
    with site(lambda _: 404) as server:
        step = root.web.post("/start/", {"kind": "openai_compatible", "base_url": server.url, "untested": ""}).url
        assert "Choose a model from the list" in root.web.post(step, {}).text
        assert root.web.post(step, {"model_id": "house"}).url == "/start/prompt/"
    assert offers_for([root.pk])[root.pk].default.model_id == "house"


def test_testing_cannot_reach_a_private_server(ada):
    with site(gateway) as server:
        answer = ada.web.post("/start/", {"kind": "openai_compatible", "base_url": server.url})
    assert "Only a site admin" in answer.text and server.visits == []


def test_only_an_admin_sees_and_imports_the_operators_key(root, ada, monkeypatch):
    with site(gateway) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "good-key")
        wanted = {"import": "1", "kind": "openai_compatible"}
        assert ada.web.get("/providers/found/").text.strip() == ""
        assert ada.web.post("/start/", wanted).status_code == 403
        offered = root.web.get("/providers/found/").text
        assert "OPENAI_API_KEY" in offered and "good-key" not in offered
        root.web.post("/start/", wanted | {"base_url": "http://127.0.0.1:9"})
    assert root.providers.get().base_url == f"{server.url}/v1"


def test_the_ollama_that_was_found_offers_its_able_model_first(root, monkeypatch):
    able = ["completion", "tools", "thinking"]
    with ollama({"chatty": ["completion"], "tiny:1b": able, "able:latest": able}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.address)
        assert "Use Ollama" in root.web.get("/providers/found/").text
        step = root.web.post("/start/", {"import": "1", "kind": "ollama"}).url
        listing = root.web.get(f"/providers/{root.providers.get().pk}/listing/").text
        assert 'value="able:latest" checked' in listing and listing.count("Likely too small") == 1
        root.web.post(step, {"listed": "able:latest"})
    offer = offers_for([root.pk])[root.pk].default
    assert (offer.name, offer.context_window, offer.reasons, offer.local) == ("able", 16_384, True, True)


def test_editing_keeps_what_was_left_empty(ada):
    provider = ada.api("POST", "providers/", 201, name="p", kind="anthropic", api_key="kept")
    model = ada.api("POST", "models/", 201, name="m", provider="p", model_id="claude-haiku-4-5")
    ada.web.post(f"/providers/{provider['id']}/", {"name": "q", "max_concurrency": 3, "open_to_all": "on"})
    ada.web.post(f"/models/{model['id']}/", {"name": "n", "model_id": "claude-haiku-4-5", "output_price": "7"})
    offer = offers_for([ada.pk])[ada.pk].get("n")
    assert (offer.api_key, offer.max_concurrency, offer.prices.input, offer.prices.output) == ("kept", 3, 1, 7)


@pytest.mark.parametrize("path", ["start", "providers", "providers/found", "models", "teams", "tokens", "invitations"])
def test_pages_need_a_sign_in(client, db, path):
    assert client.get(f"/{path}/").url.startswith("/accounts/login/")
