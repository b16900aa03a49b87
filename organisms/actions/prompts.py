"""Sending a prompt."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from accounts.errors import Conflict, Invalid
from accounts.models import User
from accounts.offers import offers_for
from genome.registry import needs_model
from genome.schema import Blueprint
from organisms.access import Need, require
from organisms.actions.checks import MAX_NAME, check_model, checked_text, root_blueprint
from organisms.defaults import settings_of
from organisms.genes import genome_of
from organisms.log import changing
from organisms.models import Organism, Prompt
from organisms.shapes import Json, Limits, limits_of
from organisms.text import clean, clean_json

MAX_PARAMS_BYTES = 200_000
MAX_QUEUE = 500


def send_prompt(
    user: User,
    organism: Organism,
    text: str,
    model: str | None = "",
    params: Mapping[str, Any] | None = None,
    idempotency_key: str = "",
    **limits: float | None,
) -> Prompt:
    """Queues a prompt that the user pays for. `limits` are the fields of `Limits`; None leaves the organism's."""
    require(user, organism, Need.PROMPT)
    if unknown := [name for name in limits if name not in Limits.model_fields]:
        raise Invalid({name: [f"A prompt can set only {', '.join(Limits.model_fields)}."] for name in unknown})
    chosen = {name: value for name, value in limits.items() if value is not None}
    prompt = Prompt(
        organism=organism,
        payer=user,
        text=checked_text("text", text),
        model=model or "",
        params=checked_params(params or {}),
        settings=settings_of(organism, **chosen).model_dump(mode="json"),
        idempotency_key=idempotency_key and checked_text("Idempotency-Key", idempotency_key, MAX_NAME),
    )
    given = prompt.params
    if earlier := _sent_before(prompt, given, chosen):
        return earlier
    root = root_blueprint(organism.root, genome_of(organism))
    prompt.params = root.fill_params(given)
    _pin_models(user, prompt, root)

    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        if earlier := _sent_before(prompt, given, chosen):
            return earlier
        _check_queue(log.organism)
        queued = {"text": prompt.text, "payer": user.username, "model": prompt.model, "limits": limits_of(prompt)}
        prompt.seq = log.event("prompt_queued", queued, prompt=prompt.id)
        log.rows.append(prompt)
        log.command("prompt")
        log.organism.last_used_at = prompt.created_at
    return prompt


def checked_params(params: Mapping[str, Any]) -> Json:
    try:
        size = len(to_json(cleaned := clean_json(dict(params))))
    except RecursionError, PydanticSerializationError:
        raise Invalid.field("params", "Must be plain JSON, and less deeply nested.") from None
    if size > MAX_PARAMS_BYTES:
        raise Invalid.field("params", f"At most {MAX_PARAMS_BYTES:,} bytes of JSON. Put large texts in artifacts.")
    return cleaned


def _sent_before(prompt: Prompt, params: Json, limits: Mapping[str, float]) -> Prompt | None:
    if not prompt.idempotency_key:
        return None
    keyed = prompt.organism.prompts.exclude(idempotency_key="")  # the condition of their index
    same_key = keyed.filter(payer=prompt.payer, idempotency_key=prompt.idempotency_key)
    earlier = same_key.select_related("payer").first()
    if earlier and not (
        (earlier.text, earlier.model) == (prompt.text, clean(prompt.model))
        and all(earlier.params.get(name) == value for name, value in params.items() if value is not None)
        and all(earlier.settings[name] == prompt.settings[name] for name in limits)
    ):
        raise Conflict("This Idempotency-Key was already used for a different prompt.", code="idempotency_key_reused")
    return earlier


def _pin_models(payer: User, prompt: Prompt, root: Blueprint) -> None:
    """Check that the payer has a model for `prompt`, and record it, so that its removal pauses the prompt."""
    if not (prompt.model or needs_model(root)):
        return
    offers = offers_for([payer.pk])[payer.pk]
    if prompt.model:
        check_model(prompt.model, offers)
    default_models = [offers.default.name] if offers.default else []
    names = (root.model, prompt.model, prompt.organism.model, *default_models)
    if not (root_model := next((name for name in names if name and offers.get(name)), None)):
        fault = "You have no model to pay for this prompt with. Add a provider and a model first."
        raise Invalid.field("model", fault, code="no_model")
    prompt.progress = {"pinned_models": sorted({root_model, prompt.model} - {""}), "default_models": default_models}


def _check_queue(organism: Organism) -> None:
    # Each prompt has an event, so a short log needs no count.
    if organism.last_seq >= MAX_QUEUE and organism.prompts.runnable().count() >= MAX_QUEUE:
        raise Conflict(f"{MAX_QUEUE} prompts are already waiting. Cancel some, or let them finish.", code="queue_full")
