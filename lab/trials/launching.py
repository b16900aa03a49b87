"""Starting the prompts of a trial, each in an organism of its own."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from uuid import UUID

from accounts.errors import Forbidden
from genome.library import Found
from genome.limits import NAME
from genome.schema import Blueprint
from lab.models import Trial
from lab.trials.plan import library_of
from organisms import actions
from organisms.defaults import checked_ttl, default_ttl
from organisms.log import Json, changing
from organisms.models import Gene, Organism, Prompt
from organisms.text import preview


@dataclass
class Launcher:
    trial: Trial
    runner_id: UUID | None
    """The runner that is to take the organisms, if not just any."""

    @cached_property
    def library(self) -> dict[str, Found]:
        return library_of(self.trial.owner)

    def launch(
        self,
        label: str,
        root: Blueprint,
        text: str,
        model: str,
        max_cost_usd: float,
        params: Json | None = None,
        settings: Json | None = None,
    ) -> Prompt:
        owner = self.trial.owner
        if not owner.is_active:
            raise Forbidden("The account of its owner is closed.")
        known = self.library.get(root.name)
        stand_in = None if known and known.blueprint.digest == root.digest else self._renamed(root)
        organism = Organism.objects.create(
            owner=owner,
            name=preview(f"{label} · {self.trial.name}", 200),
            root=(stand_in or root).name,
            model=model,
            settings=(settings or {}) | {"fossils": "none"},
            ttl_seconds=checked_ttl(default_ttl()),
            listed=False,
            runner_id=self.runner_id,
        )
        self.trial.organisms.create(organism=organism)
        if stand_in:
            organism = _endow(organism, stand_in)
        return actions.send_prompt(owner, organism, text, model, params, max_cost_usd=max_cost_usd)

    def _renamed(self, root: Blueprint) -> Blueprint:
        """The library wins a name, so a root that is not the library's needs one of its own."""
        stem = f"{root.name[: NAME - 12]}_on_trial"
        names = chain([stem], (f"{stem}{number}" for number in count(2)))
        return root.model_copy(update={"name": next(name for name in names if name not in self.library)})


def _endow(organism: Organism, blueprint: Blueprint) -> Organism:
    with changing(organism.pk) as log:
        gene = {"digest": blueprint.digest, "name": blueprint.name, "origin": "owner"}
        Gene.objects.create(organism=organism, blueprint=blueprint.dump(), **gene)
        log.event("organism_changed", {"fields": ["root"], "name": organism.name, "by": organism.owner.username})
    return log.organism
