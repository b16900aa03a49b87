from typing import Any

from asgiref.sync import async_to_sync
from django.db import transaction
from django.db.models import QuerySet

from accounts import openrouter
from accounts.access import model_for, provider_for, providers_for
from accounts.actions.checks import check_fields, checked_key, lock
from accounts.addresses import USUAL, VENDOR_HOSTS, base_url_for, host_and_port, looks_private
from accounts.errors import Invalid, Refusal
from accounts.model_references import find_references
from accounts.models import Kind, Provider, SavedModel, User
from accounts.offers import OLLAMA_CONCURRENCY, offer_for_listing, offer_of
from accounts.outbound import check_address, is_public
from accounts.signals import announce, models_changed
from accounts.vault import seal

MAX_FORMER_NAMES = 50


def draft_provider(user: User, provider: Provider | None = None, /, **changes: Any) -> Provider:
    """The provider as it would be saved, checked but not stored, so that it can be tried first."""
    draft = provider_for(user, provider.pk, change=True) if provider else Provider(owner=user)
    old_kind, old_url = draft.kind, draft.base_url
    key = changes.pop("api_key", None)
    if not provider and changes.get("kind") == Kind.OLLAMA:
        draft.max_concurrency = OLLAMA_CONCURRENCY
    _apply(draft, changes)
    if draft.kind != old_kind and draft.base_url == USUAL.get(old_kind) == old_url:
        draft.base_url = ""
    draft.base_url = base_url_for(draft.kind, draft.base_url)
    host, port = host_and_port(draft.base_url)

    if key is not None:
        draft.sealed_key = seal(checked_key(key))
    elif draft.has_key and draft.base_url != old_url:
        raise Invalid.field("api_key", "Enter the key again: a saved key is never sent to a new address.")
    if host in VENDOR_HOSTS and not draft.has_key:
        raise Invalid.field("api_key", f"{VENDOR_HOSTS[host].label} needs a key.")
    if draft.open_to_all and (draft.has_key or not user.is_superuser):
        raise Invalid.field("open_to_all", "Only a site admin can open a provider to all, and only one without a key.")
    if draft.base_url != old_url:
        draft.private = _judge_address(user, host, port)
    return draft


def save_provider(user: User, provider: Provider | None = None, /, **changes: Any) -> Provider:
    """Creates a provider, or changes the one given. An `api_key` of None keeps the key, and "" removes it."""
    draft = draft_provider(user, provider, **changes)  # outside the transaction, since it may wait for DNS
    with transaction.atomic():
        lock(user)
        if user.providers.filter(name=draft.name).exclude(pk=draft.pk).exists():
            raise Invalid.field("name", "You already have a provider of this name.")
        draft.save()
        _announce(draft)
    return draft


@transaction.atomic
def delete_provider(user: User, provider: Provider) -> None:
    """Its models go with it."""
    provider_for(user, provider.pk, change=True).delete()


def save_model(user: User, model: SavedModel | None = None, /, **changes: Any) -> SavedModel:
    """Creates a model, or changes the one given. `provider` is a Provider or its name."""
    # Outside the transaction, since it may wait for the network.
    if (pricing := _fetch_provider_pricing(_draft_model(user, model, changes))) is not None:
        changes["provider_pricing"] = pricing
    return _store_model(user, model, changes)


def _draft_model(user: User, model: SavedModel | None, changes: dict[str, Any]) -> SavedModel:
    draft, changes = model_for(user, model.pk, change=True) if model else SavedModel(owner=user), dict(changes)
    old_target = draft.provider_id, draft.model_id
    if "provider" in changes or not model:
        draft.provider = _provider(user, changes.pop("provider", ""))
    _apply(draft, changes)
    if (draft.provider_id, draft.model_id) != old_target and "provider_pricing" not in changes:
        draft.provider_pricing = None
    return draft


def _fetch_provider_pricing(draft: SavedModel) -> openrouter.Pricing | None:
    """Empty if OpenRouter lists no fixed price. None for any other provider, or if the list is unavailable."""
    offer = offer_for_listing(draft.provider)
    if not offer.via_openrouter or offer.fault:
        return None
    try:
        return async_to_sync(openrouter.fetch_pricing)(offer.base_url, offer.api_key, offer.admit, draft.model_id) or {}
    except Refusal:
        return None


def _needs_price(draft: SavedModel) -> bool:
    """A stored model whose price is assumed stays editable, as long as its provider, id and prices do not change."""
    source = offer_of(draft).price_source
    if source != "assumed":
        return source == "missing"
    unchanged = {name: getattr(draft, name) for name in ("pk", "provider", "model_id", "input_price", "output_price")}
    return not SavedModel.objects.filter(**unchanged).exists()


@transaction.atomic
def _store_model(user: User, model: SavedModel | None, changes: dict[str, Any]) -> SavedModel:
    lock(user)
    draft = _draft_model(user, model, changes)
    others = user.saved_models.exclude(pk=draft.pk)
    if others.filter(name=draft.name).exists():
        raise Invalid.field("name", "You already have a model of this name.")
    if _needs_price(draft):
        fault = (
            "This model's price is not known, and spending limits need one. Give USD per million tokens; 0 is allowed."
        )
        raise Invalid({name: [fault] for name in ("input_price", "output_price") if getattr(draft, name) is None})
    if draft.default:
        others.filter(default=True).update(default=False)
    elif not others.exists():
        draft.default = True
    _claim_name(draft, others)
    draft.save()
    _announce(draft.provider, user)
    return draft


def _claim_name(draft: SavedModel, others: QuerySet[SavedModel]) -> None:
    """Make `draft.name` resolve to `draft` alone. After a rename, rewrite its references and keep the old name."""
    for other in others.exclude(former_names=[]):
        if draft.name in other.former_names:
            others.filter(pk=other.pk).update(former_names=[name for name in other.former_names if name != draft.name])
    stored = SavedModel.objects.filter(pk=draft.pk).first()
    if stored and stored.name != draft.name:
        former_names = [name for name in (*stored.former_names, stored.name) if name != draft.name]
        draft.former_names = former_names[-MAX_FORMER_NAMES:]
        for reference in find_references([stored]):
            if reference.rewrite:
                reference.rewrite(draft.name)


@transaction.atomic
def delete_model(user: User, model: SavedModel) -> None:
    model_for(user, model.pk, change=True).delete()


def _apply(row: Provider | SavedModel, changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        setattr(row, name, value.strip() if isinstance(value, str) else value)
    if isinstance(row, Provider) and row.kind not in Kind.values:
        raise Invalid.field("kind", f"Choose one of {', '.join(Kind.values)}.")
    check_fields(row)


def _judge_address(user: User, host: str, port: int) -> bool:
    """Whether it is private. Refuses early what the guard would refuse at each call."""
    if host in VENDOR_HOSTS:
        return False
    addresses = check_address(host, port, "base_url", added_by_admin=user.is_superuser)
    return not any(map(is_public, addresses)) if addresses else looks_private(host)


def _provider(user: User, wanted: Provider | str) -> Provider:
    if isinstance(wanted, Provider):
        return provider_for(user, wanted.pk)
    by_name = {p.name: p for p in sorted(providers_for(user), key=lambda p: p.owner_id == user.pk)}
    if wanted not in by_name:
        choice = f"Choose one of {', '.join(by_name)}." if by_name else "Add a provider first."
        raise Invalid.field("provider", f"You have no provider of this name. {choice}")
    return by_name[wanted]


def _announce(provider: Provider, user: User | None = None) -> None:
    affected = {provider.owner_id, *provider.saved_models.values_list("owner", flat=True)}
    if provider.open_to_all:
        affected.update(User.objects.filter(is_active=True).values_list("pk", flat=True))
    for user_id in affected | ({user.pk} if user else set()):
        announce(models_changed, user_id)
