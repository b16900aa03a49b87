"""What is known of a model without asking its provider. The price list is slow to import, so that waits for a need."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from accounts.addresses import host_and_port, looks_private
from accounts.models import Kind
from accounts.prices import Prices, dearest

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

VENDOR_IDS: dict[str, str] = {
    Kind.ANTHROPIC: "anthropic",
    Kind.OPENAI: "openai",
    Kind.GEMINI: "google",
    Kind.GROQ: "groq",
}
SUGGESTED: dict[str, str] = {
    Kind.ANTHROPIC: "claude-sonnet-5-6",
    Kind.OPENAI: "gpt-6.2-sol",
    Kind.GEMINI: "gemini-3.8-flash",
    Kind.GROQ: "openai/gpt-oss-120b",
}
# The price list does not say which models reason, so their names have to.
REASONING = re.compile(
    r"(^|/)o\d|gpt-[5-9](?!.*chat)|gpt-oss|codex|gemini-(2\.5|[3-9]|.*latest)|claude-[a-z]+-[5-9]|grok-[3-9]"
    r"|deepseek-(r1|v[4-9])|qwen3(?!.*(coder|instruct))|qwq|magistral|glm-[4-9]|(?<!non-)reason|think"
)
# Model families whose weights are not published, by the id of their vendor in the price list.
HOSTED_FAMILIES = {
    "anthropic": r"claude|(opus|sonnet|haiku)(-\d|$)",
    "openai": r"(ft:)?(chat)?gpt-?([3-9](?!all)|chat)|o[1-9](-|$)|codex(-|$)",
    "google": r"gemini",
    "x-ai": r"grok-(?![12]$)",
    "deepseek": r"deepseek-(chat|reasoner|flash)$",
    "mistral": r"mistral-medium|[a-z]+[sx]tral-.*latest$",
    "perplexity": r"sonar(-|$)",
    "aws": r"nova-(\d-)?(micro|lite|pro|premier)",
}
# A gateway's routing prefix for a cloud service, which also bills for open-weight models.
CLOUD_ROUTE = re.compile(
    r"(anthropic|azure|azure_ai|bedrock|cerebras|deepinfra|deepseek|fireworks_ai|gemini|groq|mistral|openrouter"
    r"|perplexity|sambanova|together_ai|vertex_ai|xai)/"
)
# What gateways and Bedrock put before a model's name: `azure/`, `us.anthropic.`, `bedrock-`.
MODEL_ID_PREFIX = re.compile(r"^(.*/)?([a-z]+\.)*((anthropic|aws|azure|bedrock|google|openai|vertex)[-_:])?")
OPENAI_REGION = re.compile(r"(?<=^https://)[a-z]+\.(?=api\.openai\.com(/|$))")
REGIONAL_MARKUP = 1.1
"""What OpenAI charges at a regional address for its newer models. The price list does not say which those are."""


@dataclass(frozen=True, slots=True)
class Known:
    prices: Prices
    context_window: int | None
    listed: bool
    """False for a model that its vendor's list lacks: `prices` are then that vendor's dearest."""


def reasons(model_id: str) -> bool:
    return bool(REASONING.search(model_id.lower()))


def look_up(kind: str, base_url: str, model_id: str, *, private: bool) -> Known | None:
    # A vendor's host name can resolve to a private address, as an Azure private endpoint does.
    if private and kind not in VENDOR_IDS and looks_private(host_and_port(base_url)[0]):
        return None
    return _look_up(kind, base_url, model_id.removeprefix("models/"), datetime.now(UTC).date())


def is_cloud_model(model_id: str) -> bool:
    """Whether `model_id` names a model that is billed by a cloud service, whichever server relays the call."""
    return bool(CLOUD_ROUTE.match(model_id) or _find_hosted_family(model_id))


def look_up_cloud_model(model_id: str) -> Known | None:
    """The vendor's own listing of a hosted model, for a gateway that relays it."""
    family = _find_hosted_family(model_id)
    return family and _look_up_at_vendor(*family, datetime.now(UTC).date())


@lru_cache(maxsize=4096)
def _find_hosted_family(model_id: str) -> tuple[str, str] | None:
    """The vendor's id, and `model_id` without its prefix."""
    name = MODEL_ID_PREFIX.sub("", model_id.lower())
    return next(((vendor_id, name) for vendor_id, pattern in HOSTED_FAMILIES.items() if re.match(pattern, name)), None)


@lru_cache(maxsize=4096)
def _look_up_at_vendor(vendor_id: str, model_id: str, day: date) -> Known | None:
    from genai_prices.data import providers

    vendor = next((vendor for vendor in providers if vendor.id == vendor_id), None)
    model = vendor and vendor.find_model(model_id, all_providers=providers)
    prices = model and _prices(model, day)
    return Known(prices, model.context_window, listed=True) if model and prices else None


@lru_cache(maxsize=4096)
def _look_up(kind: str, base_url: str, model_id: str, day: date) -> Known | None:
    from genai_prices.data import providers

    if OPENAI_REGION.search(base_url):
        known = _look_up(kind, OPENAI_REGION.sub("", base_url), model_id, day)
        return known and replace(known, prices=known.prices.times(REGIONAL_MARKUP))
    at_address = next((vendor for vendor in providers if re.match(vendor.api_pattern, base_url)), None)
    # A gateway in front of a vendor charges for that vendor's models, wherever it stands.
    if known := _look_up_at_vendor(at_address.id if at_address else VENDOR_IDS.get(kind, ""), model_id, day):
        return known
    if at_address and (prices := _dearest_of(at_address, day)):
        return Known(prices, None, listed=False)
    return None


_dearest: dict[tuple[str, date], Prices | None] = {}


def _dearest_of(vendor: Provider, day: date) -> Prices | None:
    if (vendor.id, day) not in _dearest:
        listed = [prices for model in vendor.models if (prices := _prices(model, day))]
        listed += [tier for prices in listed for _, tier in prices.tiers]
        _dearest[vendor.id, day] = dearest(listed) if listed else None
    return _dearest[vendor.id, day]


def _prices(model: ModelInfo, day: date) -> Prices | None:
    """Where a price follows the clock, that of the dearest hour. None unless text is priced by the token."""
    sheets = [vars(model.get_prices(datetime.combine(day, time(hour), UTC))) for hour in range(24)]
    sheet = max(sheets, key=lambda sheet: _rate(sheet.get("output_mtok"), 0) or 0)
    if sheet.get("input_mtok") is None or sheet.get("output_mtok") is None:
        return None

    def at(length: int) -> Prices:
        fresh, output, read, write = (
            _rate(sheet.get(f"{name}_mtok"), length) for name in ("input", "output", "cache_read", "cache_write")
        )
        assert fresh is not None and output is not None
        return Prices(fresh, output, fresh if read is None else read, fresh if write is None else write)

    starts = sorted({tier.start for rate in sheet.values() for tier in getattr(rate, "tiers", ())})
    fee = (_rate(sheet.get("requests_kcount"), 0) or 0) / 1000
    return replace(at(0), tiers=tuple((start, at(start + 1)) for start in starts), request=fee)


def _rate(rate: Any, length: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if length > tier.start)][-1]
    return None if rate is None else float(rate)
