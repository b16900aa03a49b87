"""Asks a provider which models it has, and tests its address and key."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from asgiref.sync import async_to_sync

from accounts import openrouter
from accounts.catalogue import SUGGESTED
from accounts.errors import Refusal
from accounts.models import Kind, Provider, SavedModel
from accounts.offers import OLLAMA_CONTEXT, Offer, offer_for_listing, offer_of
from accounts.operator import for_chat
from cells.life.lines import build_endpoint
from cells.llm import Listed, check_key, list_models, prepare
from cells.llm.errors import Failure, ModelError

PATIENCE_SECONDS = 15
MOST_LISTED = 1000
FEW_PARAMETERS = 3 * 10**9


@dataclass(frozen=True)
class Candidate:
    model: SavedModel
    """Not saved; holds what the provider said of it."""
    offer: Offer
    suggested: bool
    lacks_tools: bool
    small: bool


def candidates(provider: Provider) -> list[Candidate]:
    """Its chat models, the best start first. Raises ModelError."""
    offer = offer_for_listing(provider)
    if offer.fault:
        raise ModelError(Failure.ACCOUNT, offer.fault)
    models, price_list = async_to_sync(_listing)(offer)
    listing = {listed.id: listed for listed in models[:MOST_LISTED]}
    found = [_candidate(provider, listed, price_list) for listed in listing.values() if _usable(listed.id)]
    return sorted(found, key=lambda c: (not c.suggested, c.lacks_tools, c.small, c.offer.price_source == "dearest"))


def check_provider(provider: Provider) -> dict[str, Any]:
    """The context of `setup/tested.html`. It has a `failure` if the provider is unreachable or rejects the key."""
    try:
        found = candidates(provider)
        offer = replace(offer_for_listing(provider), model_id=found[0].model.model_id if found else "")
        verified = async_to_sync(_await_with_timeout)(check_key(build_endpoint(offer)))
    except ModelError as error:
        return {"failure": error.detail}
    return {"candidates": found, "key_unverified": not verified}


async def _listing(offer: Offer) -> tuple[list[Listed], dict[str, Any] | None]:
    """The models, and OpenRouter's price list."""
    await prepare(offer.kind)
    models = await _await_with_timeout(list_models(build_endpoint(offer)))
    if offer.via_openrouter:
        with suppress(Refusal):
            return models, await openrouter.fetch_price_list(offer.base_url, offer.api_key, offer.admit)
    return models, None


async def _await_with_timeout[T](request: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(request, PATIENCE_SECONDS)
    except TimeoutError:
        raise ModelError(Failure.OUTAGE, f"It did not answer within {PATIENCE_SECONDS} seconds.") from None


def _usable(model_id: str) -> bool:
    return 0 < len(model_id) <= 200 and model_id.isprintable() and for_chat(model_id)


def _candidate(provider: Provider, listed: Listed, price_list: dict[str, Any] | None) -> Candidate:
    context = _within(listed.context_window, 1024, 100_000_000)
    if provider.kind == Kind.OLLAMA and context and context > OLLAMA_CONTEXT:
        context = None  # Ollama sets memory aside for the whole window, and few machines have room for the largest
    model = SavedModel(
        owner=provider.owner,
        provider=provider,
        name=listed.id,
        model_id=listed.id,
        context_window=context,
        max_output_tokens=_within(listed.max_output, 1, 10_000_000),
        reasons=listed.reasons,
        provider_pricing=None if price_list is None else openrouter.select_pricing(price_list, listed.id) or {},
    )
    suggested = listed.id.removeprefix("models/") == SUGGESTED.get(provider.kind)
    small = 0 < (listed.parameters or 0) < FEW_PARAMETERS
    return Candidate(model, offer_of(model), suggested, listed.uses_tools is False, small)


def _within(number: int | None, lowest: int, highest: int) -> int | None:
    return number if number and lowest <= number <= highest else None
