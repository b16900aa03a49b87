import asyncio
import random
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from benchmarks.chaos.machines import Machines
from benchmarks.chaos.people import Person
from benchmarks.chaos.witness import AILMENTS, Witness
from benchmarks.team import new_organism, session_of, team_leader
from tests.support.scripted import ScriptedModel
from tests.support.served import Client, Product
from tests.support.services import Postgres, Redis

CALM_SECONDS = 600
"""How long the prompts may take to finish once the faults have stopped."""


@dataclass
class Outcome:
    faults: Counter[str] = field(default_factory=Counter)
    complaints: list[str] = field(default_factory=list)
    takeovers: list[float] = field(default_factory=list)
    prompts: int = 0


def storm(
    product: Product, postgres: Postgres | None, redis: Redis | None, seed: int, faults: int, organisms: int
) -> Outcome:
    """One more organism in ten never stops by itself, so that a limit must stop it."""
    dice, witness = random.Random(seed), Witness(random.Random(seed))
    with ScriptedModel(witness, record=False) as model:
        machines = Machines(product, postgres, redis, dice)
        user = team_leader(product, model.url)
        roles = ["ROOT"] * organisms + ["GREEDY"] * max(organisms // 10, 1)
        cast = {new_organism(user): role for role in roles}
        outcome = asyncio.run(_weather(user, cast, machines, witness, faults))
    outcome.complaints += [*model.faults, *(f"A committed turn was made again: {fork}" for fork in witness.forks)]
    outcome.complaints += [f"{name} ended by itself" for name in machines.ended_by_themselves()]
    return outcome


async def _weather(user: Client, cast: dict[str, str], machines: Machines, witness: Witness, faults: int) -> Outcome:
    outcome, enough, dice = Outcome(takeovers=machines.takeovers), asyncio.Event(), machines.dice
    async with session_of(user) as http, asyncio.TaskGroup() as group:
        people = [Person(http, organism, role) for organism, role in cast.items()]
        viewers = [group.create_task(person.watch()) for person in people]
        workers = [group.create_task(person.work(enough)) for person in people]
        for _ in range(faults):
            await asyncio.sleep(dice.uniform(0.5, 4))
            possible = machines.faults() | {f"the model's {each}": partial(witness.ail, each) for each in AILMENTS}
            # The rarer a fault has been, the likelier it is, so that even a short run meets most of them.
            (name,) = dice.choices(list(possible), [4.0 ** -outcome.faults[name] for name in possible])
            outcome.faults[name] += 1
            await asyncio.to_thread(possible[name])
        enough.set()
        await asyncio.to_thread(machines.settle)
        await asyncio.wait_for(asyncio.gather(*workers), CALM_SECONDS)
        for person, viewer in zip(people, viewers, strict=True):
            outcome.complaints += await person.complaints(witness)
            outcome.prompts += len(person.prompts)
            viewer.cancel()
    return outcome
