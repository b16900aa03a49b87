import pytest
from asgiref.sync import async_to_sync

from accounts import actions, openrouter
from accounts.errors import Refusal
from accounts.models import SavedModel
from accounts.offers import offer_of, refresh_prices
from accounts.prices import Prices
from tests.accounts.openrouter import API_KEY, PRICING, serve_openrouter


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(openrouter, "_cache", {})
    with serve_openrouter() as server:
        yield server


@pytest.fixture
def provider(root, server):
    return actions.save_provider(root, name="or", kind="openai_compatible", base_url=server.base_url, api_key=API_KEY)


def test_a_saved_model_takes_its_prices_from_the_model_list(root, provider, server):
    for model_id, prices in [("acme/large", (2, 8)), ("acme/large:nitro", (2, 8)), ("acme/large:free", (0, 0))]:
        model = root.api("POST", "models/", 201, name=model_id, provider="or", model_id=model_id)
        assert (model["input_price"], model["output_price"]) == prices
        assert (model["price_source"], model["local"]) == ("provider", False)
    assert len(server.visits) == 1
    assert "$2 in · $8 out" in root.web.get(f"/providers/{provider.pk}/listing/").text


@pytest.mark.parametrize("model_id", ["openrouter/auto", "acme/large:online", "acme/unlisted"])
def test_a_model_without_a_fixed_price_requires_one(root, provider, model_id):
    fields = {"name": "m", "provider": "or", "model_id": model_id}
    assert list(root.api("POST", "models/", 400, **fields)["fields"]) == ["input_price", "output_price"]
    assert root.api("POST", "models/", 201, **fields, input_price=1, output_price=3)["price_source"] == "entered"


def test_a_changed_model_id_discards_the_stored_pricing(root, provider, server):
    model = root.api("POST", "models/", 201, name="m", provider="or", model_id="acme/large:free")
    openrouter._cache.clear()
    server.lists_models = False
    assert root.api("PATCH", f"models/{model['id']}/", 200, name="n")["price_source"] == "provider"
    changed = root.api("PATCH", f"models/{model['id']}/", 200, model_id="acme/large")
    assert (changed["price_source"], changed["input_price"]) == ("pending", None)


def test_a_model_stored_without_pricing_never_gets_the_highest_bundled_price(root):
    provider = root.providers.create(name="or", kind="openai_compatible", base_url="https://openrouter.ai/api/v1")
    for model_id in ("acme/large", "deepseek/deepseek-r1:free"):
        offer = offer_of(SavedModel(owner=root, provider=provider, model_id=model_id))
        assert (offer.price_source, offer.refreshes_prices, offer.fault) == ("pending", True, "")


def test_prices_are_refreshed_before_use(root, provider, server, monkeypatch):
    def refresh(**fields):
        model = SavedModel(owner=root, provider=provider, **{"model_id": "acme/large"} | fields)
        return async_to_sync(refresh_prices)(offer_of(model))

    monkeypatch.setattr(openrouter, "CACHE_SECONDS", 0)
    outdated = {"prompt": "0.000001", "completion": "0.000001"}
    assert refresh().prices == refresh(provider_pricing=outdated).prices == Prices(2, 8, 2, 2.5)
    assert refresh(input_price=5, output_price=6).prices.output == 6
    assert "not known" in refresh(model_id="openrouter/auto").fault
    server.lists_models = False
    assert refresh(provider_pricing=outdated).prices.output == 1
    with pytest.raises(Refusal, match="price list is unavailable"):
        refresh()


def test_overrides_reasoning_and_fees_are_included():
    overrides = [{"min_prompt_tokens": 1000, "prompt": "0.000006"}, {"utc_start": 100, "prompt": "0.000003"}]
    pricing = PRICING["acme/large"] | {"overrides": overrides, "internal_reasoning": "0.00001", "request": "0.001"}
    pricing["web_search"] = "0.005"
    prices = openrouter.parse_pricing(pricing, "acme/large")
    assert prices.cost(999, 10) == pytest.approx((999 * 3 + 100) / 1e6 + 0.001)
    assert prices.cost(1000, 10) == pytest.approx((1000 * 6 + 100) / 1e6 + 0.001)
    assert openrouter.parse_pricing(pricing, "perplexity/sonar").request == pytest.approx(0.006)


@pytest.mark.parametrize(
    "pricing",
    [None, [], {}, {"prompt": "1"}, {"prompt": None, "completion": "1"}, {"prompt": "nan", "completion": "1"}]
    + [PRICING["acme/large"] | {"overrides": overrides} for overrides in (7, ["x"], [{"prompt": "free"}])],
)
def test_malformed_pricing_is_not_a_price(pricing):
    assert openrouter.parse_pricing(pricing, "acme/large") is None
