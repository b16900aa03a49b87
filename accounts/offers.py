"""The models that a payer can use, ready for the runtime."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from django.db.models import Q, QuerySet

from accounts import catalogue, openrouter
from accounts.addresses import host_and_port, looks_private
from accounts.compiled import Slot, compiled
from accounts.errors import Refusal
from accounts.listing import either
from accounts.models import Kind, Provider, SavedModel, User
from accounts.operator import in_ollamas_cloud, operator_provider
from accounts.outbound import Admit, guard
from accounts.prices import FREE, Prices
from accounts.vault import UNREADABLE, unseal

PriceSource = Literal["entered", "listed", "dearest", "free", "missing", "assumed", "provider", "pending"]
"""`assumed`: the vendor's list price, for a cloud model behind a private gateway. `provider`: from OpenRouter's model
list. `pending`: from that list, which has not been read yet."""

OLLAMA_CONTEXT = 16_384
CLOUD_CONTEXT = 128_000
OTHER_CONTEXT = 32_768
OLLAMA_CONCURRENCY = 4
CACHE_WRITE_SURCHARGE: dict[str, float] = {Kind.ANTHROPIC: 1.25, Kind.OPENAI: 1.25}


@dataclass(frozen=True, slots=True)
class Offer:
    name: str
    kind: str
    model_id: str
    base_url: str
    api_key: str = field(repr=False)
    max_concurrency: int
    context_window: int
    max_output_tokens: int | None
    prices: Prices
    reasons: bool
    local: bool
    admit: Admit | None
    """Raises if the IP address and port may not be dialled. Hashable, and equal for equal rules."""
    price_source: PriceSource = "entered"
    fault: str = ""
    """What its owner must mend before it can be used. `admit` then refuses every address with these words."""
    via_openrouter: bool = False
    refreshes_prices: bool = False
    """Whether `refresh_prices` must be awaited before a call."""


@dataclass(frozen=True, slots=True)
class Offers:
    """One payer's models."""

    saved: dict[str, Offer]
    default: Offer | None
    admin: bool = False
    by_former_name: dict[str, Offer] = field(default_factory=dict)

    def get(self, name: str) -> Offer | None:
        offer = self.by_former_name.get(name) or self.saved.get(name)
        return offer or (_operators_offer(name) if self.admin else None)


class Unusable(Refusal, RuntimeError):
    code = "model_unusable"


@dataclass(frozen=True, slots=True)
class _Barred:
    fault: str

    def __call__(self, ip: str, port: int) -> None:
        raise Unusable(self.fault)


@compiled
def _candidates(owners: Slot) -> QuerySet[SavedModel]:
    candidates = either(SavedModel, Q(owner__in=owners), Q(provider__in=Provider.objects.filter(open_to_all=True)))
    return candidates.select_related("provider__owner").order_by("-default", "pk")


def offers_for(user_ids: Iterable[int]) -> dict[int, Offers]:
    ids = set(user_ids)
    people: dict[int, User] = {}
    own: dict[int, dict[str, Offer]] = {id: {} for id in ids}
    shared: dict[str, Offer] = {}
    own_renamed: dict[int, dict[str, Offer]] = {id: {} for id in ids}
    shared_renamed: dict[str, Offer] = {}
    for model in _candidates(ids):
        provider = model.provider
        people[provider.owner_id] = provider.owner
        offer = offer_of(model)
        if model.owner_id in own:
            own[model.owner_id][model.name] = offer
            own_renamed[model.owner_id] |= dict.fromkeys(model.former_names, offer)
        if provider.is_open and provider.owner_id == model.owner_id:
            shared.setdefault(model.name, offer)
            shared_renamed |= dict.fromkeys(model.former_names, offer)
    people |= User.objects.in_bulk(ids - people.keys())
    admins = {id for id, user in people.items() if user.is_superuser and user.is_active}

    def build_offers(id: int) -> Offers:
        saved = shared | own[id]
        renamed = {name: offer for name, offer in shared_renamed.items() if name not in saved} | own_renamed[id]
        return Offers(saved, next(iter((own[id] or shared).values()), None), id in admins, renamed)

    return {id: build_offers(id) for id in ids}


def offer_of(model: SavedModel) -> Offer:
    provider = model.provider
    key = unseal(provider.sealed_key)
    offer = _offer(model, provider, key or "", guard(added_by_admin=provider.owner.is_superuser))
    if key is None:
        return _barred(offer, f"The key of the provider {provider.name} {UNREADABLE}")
    if provider.owner_id != model.owner_id and not provider.is_open:
        return _barred(replace(offer, api_key=""), f"The provider {provider.name} is no longer open to all.")
    return offer


def offer_for_listing(provider: Provider) -> Offer:
    """The provider's address, key and guard, with no model. Its prices are 0, so that none is missing."""
    return offer_of(SavedModel(owner=provider.owner, provider=provider, input_price=0, output_price=0))


async def refresh_prices(offer: Offer) -> Offer:
    """`offer` at OpenRouter's current prices. Raises Refusal if they are unavailable and none were known before."""
    if not offer.refreshes_prices or offer.fault:
        return offer
    try:
        pricing = await openrouter.fetch_pricing(offer.base_url, offer.api_key, offer.admit, offer.model_id)
    except Refusal as error:
        if offer.price_source == "pending":
            raise Refusal(f"{offer.name}: OpenRouter's price list is unavailable. {error.detail}") from None
        return offer
    if prices := openrouter.parse_pricing(pricing, offer.model_id):
        return replace(offer, prices=prices, price_source="provider")
    return _require_price(offer) if offer.price_source == "pending" else offer


def _operators_offer(name: str) -> Offer | None:
    kind, _, model_id = name.partition(":")
    found = operator_provider(kind) if model_id and kind in Kind.values else None
    if not found:
        return None
    provider = Provider(kind=kind, base_url=found.base_url, private=looks_private(host_and_port(found.base_url)[0]))
    if kind == Kind.OLLAMA:
        provider.max_concurrency = OLLAMA_CONCURRENCY
    return _offer(SavedModel(name=name, model_id=model_id), provider, found.api_key, None)


def _offer(model: SavedModel, provider: Provider, key: str, admit: Admit | None) -> Offer:
    kind = provider.kind
    known = catalogue.look_up(kind, provider.base_url, model.model_id, private=provider.private)
    via_openrouter = openrouter.is_openrouter(provider.base_url, key)
    local = provider.private and not (known or via_openrouter or in_ollamas_cloud(model.model_id))
    # Ollama marks its cloud models by their tag, and `ollama cp` gives local models any name.
    via_gateway = local and kind != Kind.OLLAMA and catalogue.is_cloud_model(model.model_id)
    if via_gateway:
        known, local = catalogue.look_up_cloud_model(model.model_id), False
    prices, source = _get_openrouter_prices(model, known) if via_openrouter else _prices(model, kind, known, local)
    if via_gateway and known and None in (model.input_price, model.output_price):
        source = "assumed"
    usual_context = OLLAMA_CONTEXT if kind == Kind.OLLAMA else CLOUD_CONTEXT if known else OTHER_CONTEXT
    offer = Offer(
        name=model.name,
        kind=kind,
        model_id=model.model_id,
        base_url=provider.base_url,
        api_key=key,
        max_concurrency=provider.max_concurrency,
        context_window=model.context_window or (known and known.context_window) or usual_context,
        max_output_tokens=model.max_output_tokens,
        prices=prices,
        reasons=catalogue.reasons(model.model_id) if model.reasons is None else model.reasons,
        local=local,
        admit=admit,
        price_source=source,
        via_openrouter=via_openrouter,
        refreshes_prices=via_openrouter and model.input_price is None and model.output_price is None,
    )
    return _require_price(offer) if source == "missing" else offer


def _require_price(offer: Offer) -> Offer:
    fault = f"The price of {offer.name} is not known. Save the model with its prices; 0 is allowed."
    return _barred(replace(offer, price_source="missing"), fault)


def _get_openrouter_prices(model: SavedModel, known: catalogue.Known | None) -> tuple[Prices, PriceSource]:
    """An empty `provider_pricing` means that the model list was read, and has no fixed price for the model."""
    listed = openrouter.parse_pricing(model.provider_pricing, model.model_id)
    known = catalogue.Known(listed, None, listed=True) if listed else known if known and known.listed else None
    if not known and model.provider_pricing is None and model.input_price is None and model.output_price is None:
        return FREE, "pending"
    prices, source = _prices(model, model.provider.kind, known, local=False)
    return prices, "provider" if listed and source == "listed" else source


def _prices(model: SavedModel, kind: str, known: catalogue.Known | None, local: bool) -> tuple[Prices, PriceSource]:
    fresh, output = model.input_price, model.output_price
    listed = known.prices if known and known.listed else None
    if listed and fresh in (None, listed.input) and output in (None, listed.output):
        return listed, "listed"
    fallback = known.prices if known else FREE if local else None
    if fallback and fresh is None and output is None:
        return fallback, "dearest" if known else "free"
    if fallback:
        fresh = fallback.input if fresh is None else fresh
        output = fallback.output if output is None else output
    if fresh is None or output is None:
        return FREE, "missing"
    if listed and listed.input:
        read, write = listed.cache_read / listed.input, listed.cache_write / listed.input
    else:
        read, write = 1.0, CACHE_WRITE_SURCHARGE.get(kind, 1.0)
    return Prices(fresh, output, fresh * read, fresh * write), "entered"


def _barred(offer: Offer, fault: str) -> Offer:
    return replace(offer, fault=fault, admit=_Barred(fault))
