"""OpenRouter's prices, which come from its own model list."""

import json
import math
import re
import time
import urllib.request
from dataclasses import replace
from typing import Any

from accounts.addresses import host_and_port
from accounts.errors import Refusal
from accounts.outbound import Admit, download
from accounts.prices import Prices, dearest

type Pricing = dict[str, Any]
"""One model's `pricing` object. Its rates are decimal strings, in USD per token or per request."""

CACHE_SECONDS = 3600
MAX_CACHED_LISTS = 16
MAX_LIST_BYTES = 8 << 20
MAX_OVERRIDES = 32
TIMEOUT_SECONDS = 15
ROUTING_VARIANT = re.compile(r":(nitro|floor|exacto)$")
"""A suffix that only orders the upstream providers, and has no entry in the model list."""
BUILT_IN_SEARCH = re.compile(r"^perplexity/|-search")
"""Models that charge `web_search` on every request. The others charge it only if a request enables search."""

_cache: dict[tuple[str, Admit | None], tuple[float, dict[str, Any]]] = {}


def is_openrouter(base_url: str, api_key: str) -> bool:
    """The key prefix identifies OpenRouter behind a proxy."""
    return f".{host_and_port(base_url)[0]}".endswith(".openrouter.ai") or api_key.startswith("sk-or-")


async def fetch_pricing(base_url: str, api_key: str, admit: Admit | None, model_id: str) -> Pricing | None:
    """None if the list has no fixed price for `model_id`. Raises Refusal if the list is unavailable."""
    return select_pricing(await fetch_price_list(base_url, api_key, admit), model_id)


async def fetch_price_list(base_url: str, api_key: str, admit: Admit | None) -> dict[str, Any]:
    """Maps each model id to its unvalidated `pricing` value. Raises Refusal if the list is unavailable."""
    url = f"{base_url}/v1/models" if base_url.endswith("/api") else f"{base_url}/models"
    expires_at, price_list = _cache.get((url, admit), (0, {}))
    if time.monotonic() >= expires_at:
        price_list = await _download_price_list(url, api_key, admit)
        if len(_cache) >= MAX_CACHED_LISTS:
            _cache.clear()
        _cache[url, admit] = time.monotonic() + CACHE_SECONDS, price_list
    return price_list


def select_pricing(price_list: dict[str, Any], model_id: str) -> Pricing | None:
    pricing = price_list.get(model_id) or price_list.get(ROUTING_VARIANT.sub("", model_id))
    return pricing if parse_pricing(pricing, model_id) else None


def parse_pricing(pricing: Any, model_id: str) -> Prices | None:
    """None if `pricing` is malformed or not fixed: a router such as `openrouter/auto` lists its rates as -1."""
    try:
        overrides = pricing.get("overrides") or []
        if len(overrides) > MAX_OVERRIDES:
            return None
        thresholds = [int(override.get("min_prompt_tokens") or 0) for override in overrides]
        variants = [(0, pricing), *zip(thresholds, (pricing | override for override in overrides), strict=True)]
        # Time conditions are ignored: each tier has the highest rates of any time of day.
        tiers = {
            start: dearest([_parse_rates(rates, model_id) for threshold, rates in variants if threshold <= start])
            for start in sorted({0, *thresholds})
        }
    except AttributeError, KeyError, TypeError, ValueError, OverflowError:
        return None
    base = tiers.pop(0)
    return replace(base, tiers=tuple((start - 1, prices) for start, prices in tiers.items()))


def _parse_rates(pricing: Pricing, model_id: str) -> Prices:
    def parse_rate(name: str, default: Any = 0, scale: float = 1e6) -> float:
        rate = float(default if pricing.get(name) is None else pricing[name])
        if not (math.isfinite(rate) and rate >= 0):
            raise ValueError(f"{name} must be a non-negative number, not {rate}")
        return round(rate * scale, 9)

    prompt, completion = pricing["prompt"], pricing["completion"]
    search_fee = parse_rate("web_search", scale=1) if BUILT_IN_SEARCH.search(model_id) else 0
    return Prices(
        input=parse_rate("prompt", prompt),
        output=max(parse_rate("completion", completion), parse_rate("internal_reasoning")),
        cache_read=parse_rate("input_cache_read", prompt),
        cache_write=max(parse_rate("input_cache_write"), parse_rate("prompt")),
        request=parse_rate("request", scale=1) + search_fee,
    )


async def _download_price_list(url: str, api_key: str, admit: Admit | None) -> dict[str, Any]:
    # As for model calls, only an unguarded https request uses the environment's proxy.
    direct = admit or not url.startswith("https:") or urllib.request.proxy_bypass(host_and_port(url)[0])
    response = await download(
        admit,
        url,
        limit=MAX_LIST_BYTES,
        seconds=TIMEOUT_SECONDS,
        headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
        allow_redirects=False,
        proxy=None if direct else urllib.request.getproxies().get("https"),
    )
    try:
        return {model["id"]: model.get("pricing") for model in json.loads(response.body)["data"]}
    except KeyError, TypeError, ValueError, RecursionError:
        raise Refusal(f"The response (HTTP {response.status}) is not a model list.") from None
