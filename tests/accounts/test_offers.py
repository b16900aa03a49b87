import random
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from accounts import actions
from accounts.addresses import USUAL
from accounts.catalogue import SUGGESTED, VENDOR_IDS, look_up, reasons
from accounts.errors import Invalid
from accounts.offers import offer_of, offers_for
from accounts.operator import operator_model, operator_providers
from tests.accounts.servers import ollama, site

FAR = "https://93.184.216.34/v1"  # saved, never dialled
NEAR = "http://127.0.0.1:9/v1"


@pytest.fixture
def offer(root):
    def make(kind, model_id, base_url="", **entered):
        name = f"n{root.providers.count()}"
        provider = actions.save_provider(root, name=name, kind=kind, base_url=base_url, api_key="k")
        return offer_of(actions.save_model(root, name=name, provider=provider, model_id=model_id, **entered))

    return make


@pytest.mark.parametrize("kind", SUGGESTED)
def test_listed_models_cost_what_the_price_list_says_and_never_more_than_reserved(kind):
    chance, checked = random.Random(kind), 0
    assert look_up(kind, USUAL[kind], SUGGESTED[kind], private=False).listed
    for model in next(vendor for vendor in providers if vendor.id == VENDOR_IDS[kind]).models:
        known = look_up(kind, USUAL[kind], model.id, private=False)
        if not known.listed or "requests_kcount" in vars(model.get_prices(datetime.now(UTC))):
            continue
        for size in (900, 150_000, 600_000):
            read, write, output = (chance.randrange(size // 2) for _ in range(3))
            usage = Usage(input_tokens=size, output_tokens=output, cache_read_tokens=read, cache_write_tokens=write)
            cost = known.prices.cost(size, output, read, write)
            assert cost == pytest.approx(float(calc_price(usage, model.id, provider_id=VENDOR_IDS[kind]).total_price))
            per_input, per_output = known.prices.worst_rates(size)
            assert cost <= size * per_input + output * per_output + 1e-12
            checked += 1
    assert checked > 30


def test_a_known_model_fills_itself_in(offer):
    found = offer("anthropic", "claude-haiku-4-5")
    assert (found.prices.input, found.prices.output, found.context_window, found.local) == (1, 5, 200_000, False)
    assert offer("anthropic", "claude-haiku-4-5", input_price=2, output_price=8).prices.cache_write == 2.5


def test_an_unknown_model_of_a_known_vendor_counts_at_its_dearest_price(offer):
    unknown = offer("anthropic", "claude-of-tomorrow")
    assert unknown.price_source == "dearest"
    assert unknown.prices.output >= offer("anthropic", "claude-opus-4-1").prices.output
    assert offer("anthropic", "claude-of-tomorrow", input_price=1, output_price=2).prices.output == 2


@pytest.mark.parametrize("kind", ["openai_compatible", "openai", "ollama"])
def test_any_other_public_model_needs_a_price(offer, kind):
    with pytest.raises(Invalid) as refusal:
        offer(kind, "house-model", FAR, input_price=1)
    assert list(refusal.value.fields) == ["output_price"]
    free = offer(kind, "house-model", FAR, input_price=0, output_price=0)
    assert (free.prices.cost(1000, 1000), free.local, free.fault) == (0, False, "")


def test_a_private_model_is_local_and_free_unless_it_stands_for_a_cloud_one(offer):
    local = offer("ollama", "qwen3")
    assert (local.local, local.prices.output, local.context_window, local.reasons) == (True, 0, 16_384, True)
    through_gateway = offer("anthropic", "claude-haiku-4-5", NEAR)
    assert (through_gateway.local, through_gateway.prices.output) == (False, 5)
    assert not offer("ollama", "gpt-oss:120b-cloud", input_price=0, output_price=0).local


def test_a_free_model_that_moves_to_a_public_address_is_barred_until_priced(offer, root):
    offer("openai_compatible", "house-model", NEAR)
    actions.save_provider(root, root.providers.get(), base_url=FAR, api_key="")
    assert "price" in offers_for([root.pk])[root.pk].default.fault


def test_which_models_reason():
    assert all(map(reasons, ["o3", "gpt-5-mini", "gemini-2.5-pro", "openai/gpt-oss-20b", "deepseek-r1:8b"]))
    assert not any(map(reasons, ["gpt-4o", "gpt-5-chat-latest", "llama3.2", "claude-3-5-sonnet", "qwen3-coder"]))


def test_offers_take_one_query_however_many_ask(person, django_assert_num_queries):
    users = [person(f"u{n}") for n in range(5)]
    for user in users:
        provider = actions.save_provider(user, name="p", kind="groq", api_key=user.username)
        actions.save_model(user, name="m", provider=provider, model_id="qwen/qwen3-32b")
    with django_assert_num_queries(1):
        offers = offers_for(user.pk for user in users)
    assert [offers[user.pk].default.api_key for user in users] == [user.username for user in users]
    assert offers_for([999])[999].default is None and offers_for([]) == {}


def test_the_operators_keys_serve_admins_only(root, ada, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-operators")
    offers, name = offers_for([root.pk, ada.pk]), operator_model()
    assert offers[root.pk].get(name).api_key == "the-operators" not in repr(operator_providers())
    assert offers[root.pk].get("ollama:qwen3:8b").model_id == "qwen3:8b"
    assert offers[root.pk].default is offers[root.pk].get("groq:any") is offers[root.pk].get("nonsense:x") is None
    assert offers[ada.pk].get(name) is offers[ada.pk].get("ollama:qwen3") is None


def test_without_a_key_a_running_ollama_gives_a_model_that_uses_tools(monkeypatch):
    assert operator_model() is None
    with ollama({"embedder": ["embedding"], "big:cloud": ["tools"], "able:8b": ["completion", "tools"]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.address)
        assert operator_model() == "ollama:able:8b"


def test_a_stand_in_for_openai_is_asked_for_its_model(monkeypatch):
    with site(lambda _: {"data": [{"id": "text-embedding"}, {"id": "house"}]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        assert operator_model() == "openai_compatible:house"
