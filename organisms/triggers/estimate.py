"""Estimates the least budget with which a trigger's prompt can take its first turn.

Only a runner can build the real request, so this follows its rule: a token for each byte that no provider has counted.
"""

import math
from functools import cached_property

from accounts.offers import Offer, offers_for
from genome.profiles import held_tools, tool_profiles
from genome.registry import needs_model
from genome.schema import Blueprint
from organisms.actions.checks import root_blueprint
from organisms.defaults import settings_of
from organisms.genes import genome_of
from organisms.models import Event
from organisms.triggers.cap import Limits
from organisms.triggers.models import Trigger

OUTPUT_TOKENS = 2048
FRAMING_BYTES = 4000
"""The runtime's rules and briefings, and the provider's own instructions."""
BYTES_PER_TOOL = 600
BYTES_PER_TOKEN = 4
MARGIN = 1.25
"""Covers the tenth of each limit that is kept for the closing answer, and a provider's markup."""


class FirstTurnEstimator:
    def __init__(self, trigger: Trigger) -> None:
        self.trigger, self.organism = trigger, trigger.organism
        self.genome = genome_of(self.organism)
        self.root = root_blueprint(self.organism.root, self.genome)
        self.offers = offers_for([trigger.payer_id])[trigger.payer_id]

    def estimate_limits(self, text: str) -> Limits:
        """For a tissue, those of its most expensive node."""
        cost, tokens = 0.0, 0
        for offer, context_tokens in self._contexts:
            input_tokens = context_tokens + len(text.encode())
            input_rate, output_rate = offer.prices.worst_rates(input_tokens) if offer else (0, 0)
            cost = max(cost, math.ceil((input_tokens * input_rate + OUTPUT_TOKENS * output_rate) * MARGIN * 1e4) / 1e4)
            tokens = max(tokens, math.ceil((input_tokens + OUTPUT_TOKENS) * MARGIN))
        if not needs_model(self.root):  # a script may call no model, so a whole day's cap is always worth trying
            cost, tokens = min(cost, self.trigger.daily_cap_usd), min(tokens, self.trigger.daily_cap_tokens)
        return Limits(max_cost_usd=cost, max_tokens=tokens)

    @cached_property
    def _contexts(self) -> list[tuple[Offer | None, int]]:
        """For the root and each nested node: its model, and all that its request holds besides the prompt's text."""
        blueprints, unvisited = {self.root.name: self.root}, [self.root]
        while unvisited:
            for name in {node.phenotype for node in unvisited.pop().cells.values()} - blueprints.keys():
                if name in self.genome:
                    blueprints[name] = self.genome[name].blueprint
                    unvisited.append(blueprints[name])
        return [self._estimate_context(blueprint) for blueprint in blueprints.values()]

    def _estimate_context(self, blueprint: Blueprint) -> tuple[Offer | None, int]:
        names = filter(None, (blueprint.model, self.trigger.model, self.organism.model))
        offer = next(filter(None, map(self.offers.get, names)), self.offers.default)
        tokens = FRAMING_BYTES + len(blueprint.instructions.encode())
        if blueprint.kind == "mind":
            profiles = settings_of(self.organism).tool_profiles
            tokens += BYTES_PER_TOOL * len(held_tools(blueprint, tool_profiles(), profiles, invented=False))
            tokens += self._estimate_history_tokens(offer) if blueprint is self.root else 0
        return offer, tokens

    def _estimate_history_tokens(self, offer: Offer | None) -> int:
        """A mind keeps its context between prompts, and takes the first turn of each."""
        prompts = self.organism.prompts.filter(turns__gt=0).order_by("-seq")
        if not (prompt := prompts.only("seq", "organism", "payer").first()):
            return 0
        turns = Event.objects.filter(organism=self.organism, seq__gt=prompt.seq, type="llm_turn", prompt=prompt.pk)
        root_cell = turns.order_by("seq").values("cell")[:1]
        root_turns = turns.filter(cell=root_cell).exclude(data__has_key="purpose")
        match root_turns.order_by("-seq").values_list("data", flat=True).first():  # an import's event can hold anything
            case {"model": model, "input_tokens": int(input_tokens), "output_tokens": int(output_tokens)}:
                # An import or a fork, whose prompts have no payer, drops the provider's count.
                is_counted = prompt.payer_id and offer and model == offer.name
                return input_tokens * (1 if is_counted else BYTES_PER_TOKEN) + output_tokens * BYTES_PER_TOKEN
        return 0
