"""Which of the payer's models does a piece of work, and the connection to it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from accounts.addresses import host_and_port
from accounts.errors import Refusal
from accounts.offers import Offer, Offers, refresh_prices
from accounts.operator import in_ollamas_cloud
from cells import llm
from cells.llm.limiter import Limiter, limiter_for
from cells.llm.messages import BasePrices, Endpoint

if TYPE_CHECKING:
    from cells.life.cell import Cell

INHERITED = "local_model"


def build_endpoint(offer: Offer) -> Endpoint:
    prices = offer.prices
    return Endpoint(
        kind=offer.kind,
        model_id=offer.model_id,
        base_url=offer.base_url,
        api_key=offer.api_key,
        context_window=offer.context_window,
        reasons=offer.reasons,
        admit=offer.admit,
        openrouter_prices=BasePrices(prices.input, prices.output, prices.request) if offer.via_openrouter else None,
        ollama_cloud=in_ollamas_cloud(offer.model_id) or host_and_port(offer.base_url)[0] == "ollama.com",
    )


@dataclass(slots=True, eq=False)
class Line:
    offer: Offer
    client: llm.Client
    limiter: Limiter
    skipped: str
    """The model that was wanted, if the payer has none of that name."""
    transient_fault: bool = False
    """Whether `offer.fault` may clear with no change by the payer."""

    @property
    def is_stale(self) -> bool:
        """Whether `Lines.open` must build it again."""
        learned_reasoning = self.client.reasons and not self.offer.reasons
        return self.transient_fault or learned_reasoning or self.client.replacement is not None

    def worst_rates(self, input_tokens: int) -> tuple[float, float]:
        """The most USD that one input and one output token can cost, with a prompt that is at most this long."""
        per_input, per_output = self.offer.prices.worst_rates(input_tokens)
        return per_input * self.client.most_markup, per_output * self.client.most_markup


class ModelRemovedError(Refusal):
    """The model that a prompt names, or has used, no longer exists."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The model {name} was removed. Save it again, or resume the prompt to use another model.")


class Lines:
    def __init__(self, pinned_models: list[str], default_models: list[str]) -> None:
        self.pinned_models = pinned_models
        """The names that the prompt was sent for, or has used. It cannot go on while one of them is missing."""
        self.default_models = default_models
        """The payer's default when the prompt was sent, then each later default that the payer accepted."""
        self.supply(None, "", "", ())

    def supply(self, offers: Offers | None, of_prompt: str, of_organism: str, local: Collection[str]) -> None:
        """`local` names the models that are local to the organism's owner, whoever pays."""
        self.offers, self.of_prompt, self.of_organism, self.local = offers, of_prompt, of_organism, local
        self.known: dict[tuple[str | None, bool, str], Line] = {}

    async def open(self, wanted: str | None, cell: Cell) -> Line | None:
        """None if the payer has no model at all."""
        key = wanted, cell.invented, cell.notes.get(INHERITED, "")
        if (line := self.known.get(key)) and not line.is_stale:
            return line
        known = self.known
        if not (chosen := self._choose(*key)):
            return None
        offer, skipped = chosen
        await llm.prepare(offer.kind)
        try:
            offer, transient_fault = await refresh_prices(offer), False
        except Refusal as error:
            offer, transient_fault = replace(offer, fault=error.detail), True
        if key not in known or known[key].is_stale:  # else another cell has opened it meanwhile
            endpoint = build_endpoint(offer)
            client, limiter = llm.client_for(endpoint), limiter_for(endpoint, offer.max_concurrency)
            known[key] = Line(replace(offer, reasons=client.reasons), client, limiter, skipped, transient_fault)
        return known[key]

    def is_current(self, line: Line) -> bool:
        """False if the payer's models were read again since `line` was opened."""
        return line in self.known.values()

    def pin(self, line: Line) -> None:
        if line.offer.name not in self.pinned_models:
            self.pinned_models.append(line.offer.name)

    def allow_fallback(self) -> None:
        """Give up the pinned models that are missing, and accept the payer's current default."""
        if offers := self.offers:
            self.pinned_models, self.known = list(filter(offers.get, self.pinned_models)), {}
            if offers.default and offers.default.name not in self.default_models[-1:]:
                self.default_models.append(offers.default.name)

    def bequeath(self, parent: Cell, child: Cell) -> None:
        """A local model passes down to descendants, until a person's phenotype names another."""
        local = parent.notes.get(INHERITED)
        if name := parent.blueprint.model:
            offer = self.offers.get(name) if self.offers else None
            if self._is_local(name, offer) and (offer or not local):
                local = name
            elif offer and not parent.invented:
                local = None
        if local:
            child.notes[INHERITED] = local

    def _choose(self, wanted: str | None, invented: bool, inherited: str) -> tuple[Offer, str] | None:
        if self.offers is None:
            return None
        if removed := next((name for name in self.pinned_models if not self.offers.get(name)), None):
            raise ModelRemovedError(removed)
        if not self.default_models and self.offers.default:
            self.default_models.append(self.offers.default.name)
        names = [name for name in (wanted, self.of_prompt, inherited, self.of_organism) if name]
        candidates = [(name, self.offers.get(name)) for name in names + self.default_models[-1:]]
        if not any(offer for _, offer in candidates):
            if self.default_models:
                raise ModelRemovedError(self.default_models[-1])
            return None
        first_choice = (names + self.default_models)[0]
        # A model's own choice of model must not move work off a local one.
        keep_local = bool(invented and wanted and len(candidates) > 1 and self._is_local(*candidates[1]))
        for name, offer in candidates:
            keep_local = keep_local or self._is_local(name, offer)
            if offer and (offer.local or not keep_local or name == self.of_prompt):
                return offer, "" if self.offers.get(first_choice) == offer else first_choice
        raise Refusal(
            "This work is meant for a local model that the payer does not have. "
            "Add that model, or name a cloud model in the prompt to allow it."
        )

    def _is_local(self, name: str, offer: Offer | None) -> bool:
        return name in self.local or name.startswith("ollama:") or bool(offer and offer.local)
