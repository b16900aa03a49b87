"""Who is on the team: the plan, the agents that fossils offer, and which requests for a sub-agent are granted."""

import re
from dataclasses import dataclass

from accounts.errors import Refusal
from cells.fossils.recall import proven
from cells.fossils.words import words_of
from cells.scripts.script import Script
from genome import limits
from genome.schema import Blueprint
from organisms.genes import INVENTED
from organisms.log import Json
from organisms.text import preview

WAVES = {"gatherers": "Gatherer", "synthesisers": "Synthesiser"}
ALIKE = 0.75
"""The share of their words from which two roles, or two briefs, count as the same."""
LEAST_REQUEST_WORDS = 3
SUB_AGENTS_EACH = 2
OFFERED = 16


@dataclass(slots=True, eq=False)
class Role:
    name: str
    description: str
    """Free of the task, as its code is, so that both can serve another."""
    brief: str
    level: int = 1
    proven: Blueprint | None = None
    sub_agents: int = 0


class Roster:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.roles: dict[str, Role] = {}
        self.offered: list[Blueprint] = []

    async def recall(self) -> None:
        async def dumps() -> list[Json]:
            return [found.blueprint.dump() for found in await proven(self.script.cell, self.script.text, limit=OFFERED)]

        found = map(Blueprint.model_validate, await self.script.once("fossils", dumps))
        self.offered = [each for each in found if each.description.startswith(tuple(WAVES.values()))]

    async def plan(self, task: str) -> dict[str, list[Role]]:
        """Raises a `Refusal` if the model twice gives no plan."""
        sizes = {wave: self.script.params[wave] for wave in WAVES}
        prompt = f"{task}\n\nPlan at most {sizes['gatherers']} gatherers and {sizes['synthesisers']} synthesisers."
        if self.offered:
            prompt += "\n\nProven agents:\n" + "\n".join(f"- {each.name}. {each.description}" for each in self.offered)
        try:
            plan = await self.script.think(prompt, _plan_schema(), "genesis_planner")
        except Refusal as refusal:
            prompt += f"\n\nYour last plan could not be used. {refusal.detail}"
            plan = await self.script.think(prompt, _plan_schema(), "genesis_planner")
        return {
            wave: [
                self.add(each["name"], f"{title}: {each['role']}", each["brief"]) for each in plan[wave][: sizes[wave]]
            ]
            for wave, title in WAVES.items()
        }

    def add(self, name: str, description: str, brief: str, level: int = 1) -> Role:
        name = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")[: limits.NAME - 12]
        description = preview(re.sub(r"^(\w+: )\1", r"\1", description), limits.DESCRIPTION)
        if known := next((each for each in self.offered if self._fits(each, name, description)), None):
            role = Role(known.name, known.description, brief, level, known)
        else:
            role = Role(self._free_name(name), description, brief, level)
        self.roles[role.name] = role
        return role

    def _fits(self, known: Blueprint, name: str, description: str) -> bool:
        same_wave = known.description.partition(":")[0] == description.partition(":")[0]
        same_role = known.name == name or _alike(known.description, description)
        return same_wave and same_role and known.name not in self.roles

    def _free_name(self, wanted: str) -> str:
        genome, proven_names = self.script.cell.organism.genome, {each.name for each in self.offered}
        name, number = wanted if re.search("[a-z]", wanted) else "agent", 1
        stem = name
        while name in self.roles or name in proven_names or (name in genome and genome[name].origin != INVENTED):
            number += 1
            name = f"{stem}_{number}"
        return name

    def objection(self, asker: Role, request: str) -> str:
        """Why a request for a sub-agent is not granted, if it is not."""
        if asker.level >= self.script.params["depth"]:
            return "It would be deeper than the depth allows."
        if asker.sub_agents >= SUB_AGENTS_EACH:
            return f"An agent gets at most {SUB_AGENTS_EACH} sub-agents."
        if len(words_of(request)) < LEAST_REQUEST_WORDS:
            return "It is not specific."
        taken = (self.script.text, *(role.brief for role in self.roles.values()))
        return "The team already has that work." if any(_alike(request, brief) for brief in taken) else ""

    def grant(self, asker: Role, request: str) -> Role:
        asker.sub_agents += 1
        field = asker.description.partition(": ")[2]
        description = f"Gatherer: Settles one specific question that came up in this work: {field}"
        return self.add(f"{asker.name}_helper", description, request, asker.level + 1)


def _alike(one: str, other: str) -> bool:
    ones, others = set(words_of(one)), set(words_of(other))
    return len(ones & others) >= ALIKE * len(ones | others) > 0


def _plan_schema() -> Json:
    def required(**properties: Json) -> Json:
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    words = {"type": "string"}
    agents = {"type": "array", "items": required(name=words, role=words, brief=words)}
    return required(gatherers=agents | {"minItems": 1}, synthesisers=agents)
