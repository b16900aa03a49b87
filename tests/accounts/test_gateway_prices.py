"""Cloud models behind a gateway at a private address."""

import pytest
from genai_prices.data import providers

from accounts import actions
from accounts.catalogue import is_cloud_model, look_up
from accounts.offers import offers_for

GATEWAY_URL = "http://127.0.0.1:9/v1"  # never connected to


@pytest.fixture
def gateway(root):
    return actions.save_provider(root, name="gateway", kind="openai_compatible", base_url=GATEWAY_URL)


@pytest.mark.parametrize(
    "model_id",
    [
        "claude-haiku-4-5",
        "anthropic/claude-sonnet-4.5",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "bedrock-claude",
        "azure/GPT-4o",
        "o3-mini",
        "vertex_ai/gemini-2.5-pro",
        "deepseek-chat",
        "groq/llama-3.3-70b-versatile",
    ],
)
def test_a_cloud_model_requires_a_price(root, gateway, model_id):
    fields = {"name": "m", "provider": "gateway", "model_id": model_id}
    assert list(root.api("POST", "models/", 400, **fields)["fields"]) == ["input_price", "output_price"]
    assert list(root.api("POST", "models/", 400, **fields, input_price=1)["fields"]) == ["output_price"]
    model = root.api("POST", "models/", 201, **fields, input_price=0, output_price=0)
    assert (model["price_source"], model["local"], model["fault"]) == ("entered", False, "")
    root.api("PATCH", f"models/{model['id']}/", 400, input_price=None, output_price=None)


@pytest.mark.parametrize(
    "model_id",
    ["openai/gpt-oss-20b", "gemma-3", "deepseek-r1", "gpt4all-j", "gpt2", "Qwen3-27B-Claude-Opus-Distilled", "olmo-2"],
)
def test_an_open_weight_model_stays_local_and_free(root, gateway, model_id):
    model = root.api("POST", "models/", 201, name="m", provider="gateway", model_id=model_id)
    assert (model["price_source"], model["local"]) == ("free", True)


def test_every_listed_claude_gpt_and_gemini_model_is_a_cloud_model():
    model_ids = [model.id for vendor in providers for model in vendor.models]
    hosted = [name for name in model_ids if name.startswith(("claude", "gemini", "gpt-4", "gpt-5", "gpt-6"))]
    assert len(hosted) > 100
    assert [name for name in hosted if not is_cloud_model(name)] == []


def test_another_vendors_model_on_a_vendors_protocol_requires_a_price(root):
    root.api("POST", "providers/", 201, name="gateway", kind="openai", base_url=GATEWAY_URL)
    root.api("POST", "models/", 400, name="m", provider="gateway", model_id="claude-haiku-4-5")


def test_a_model_stored_without_a_price_counts_at_its_vendors_and_stays_editable(root, gateway):
    model = root.saved_models.create(provider=gateway, name="m", model_id="anthropic/claude-haiku-4-5")
    shown = root.api("PATCH", f"models/{model.pk}/", 200, name="renamed", default=True)
    assert (shown["input_price"], shown["output_price"], shown["price_source"]) == (1, 5, "assumed")
    assert (shown["local"], shown["fault"]) == (False, "")
    assert "Enter what the gateway charges" in root.web.get(f"/models/{model.pk}/").text
    root.api("PATCH", f"models/{model.pk}/", 400, model_id="gpt-4o")


def test_a_stored_alias_without_a_list_price_is_unusable_until_priced(root, gateway):
    root.saved_models.create(provider=gateway, name="m", model_id="claude-team-default")
    assert "0 is allowed" in offers_for([root.pk])[root.pk].default.fault


def test_the_operators_gateway_counts_at_the_vendors_price(root, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", GATEWAY_URL)
    offer = offers_for([root.pk])[root.pk].get("openai_compatible:claude-haiku-4-5")
    assert (offer.prices.output, offer.local, offer.fault) == (5, False, "")


def test_a_vendors_host_that_resolves_to_a_private_address_keeps_its_prices():
    assert look_up("openai_compatible", "https://team.openai.azure.com/openai/v1", "gpt-4o", private=True).listed
