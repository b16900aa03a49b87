"""The evolutionary loop. Given the same seed and the same replies it does the same, in whatever order they come."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Iterable
from dataclasses import asdict, dataclass
from itertools import combinations, count
from statistics import fmean
from typing import Annotated, Protocol

from pydantic import Field

from accounts.errors import Refusal
from lab.evolution.ideas import Idea, Verdict, ranked, select
from organisms.log import Json

AT_ONCE = 50
"""Ideas under way together. Without a bound, a limit could go on writing ideas and leave nothing to score them."""
LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Rules:
    seed: int
    generations: Annotated[int, Field(ge=1, le=1000)] = 5
    population: Annotated[int, Field(ge=2, le=1000)] = 6
    survival: float = 0.5
    crossover: float = 0.35
    finalists: Annotated[int, Field(ge=1, le=8)] = 1
    plateau: int = 0

    @property
    def survivors(self) -> int:
        return min(max(int(self.population * self.survival + 0.5), 1), self.population - 1)


class ExhaustedError(Refusal):
    """No more ideas can be scored."""


class Breeder(Protocol):
    """Does the work that the loop plans. A Refusal costs the one idea or bout."""

    async def write(self, idea: Idea) -> str: ...

    async def judge(self, idea: Idea) -> Verdict: ...

    async def prefer(self, first: Idea, second: Idea) -> tuple[Idea, str]:
        """The better one, and why."""

    def record(self, key: str, type: str, data: Json) -> None: ...

    def leads(self, idea: Idea) -> None:
        """This is the best so far. Until one has been scored, it has no verdict."""


async def together[Result](work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Lets every piece end before it raises, so that a limit loses no reply that was paid for."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class Evolution:
    def __init__(self, rules: Rules, breeder: Breeder) -> None:
        self.rules, self.breeder = rules, breeder
        self.random = random.Random(rules.seed)
        self.ids = count(1)
        self.bred: Counter[str] = Counter()
        self.verdicts: dict[str, asyncio.Task[Verdict]] = {}
        self.originals: dict[str, Idea] = {}
        self.slots = asyncio.Semaphore(AT_ONCE)
        self.leader: Idea | None = None
        self.failure = ""
        self.exhausted = False

    async def run(self, founders: int) -> Idea:
        rules, survivors, bests, ending = self.rules, list[Idea](), list[float](), "generations"
        for generation in range(1, rules.generations + 1):
            if survivors:
                young = [self._offspring(generation, survivors) for _ in range(rules.population - len(survivors))]
            else:
                young = [Idea(next(self.ids), generation, "seed") for _ in range(founders)]
            await together(map(self._raise, young))
            duplicates = self._duplicates(young)
            population = survivors + [idea for idea in young if idea.verdict and idea.id not in duplicates]
            if not population:
                raise Refusal(f"Not one of the first ideas could be written and scored. {self.failure}")
            survivors = self._cull(generation, population, duplicates)
            bests.append(survivors[0].score)
            if self.exhausted:
                ending = "limit"
                break
            if 0 < rules.plateau < generation < rules.generations and (
                bests[-1] - bests[-1 - rules.plateau] < LEAST_GAIN
            ):
                ending = "plateau"
                break
        champion = await self._final(select(population, rules.finalists)[0])
        self.breeder.record("crowned", "evolution_crowned", {"idea": champion.id, "ending": ending})
        return champion

    def _offspring(self, generation: int, survivors: list[Idea]) -> Idea:
        (parent,) = self.random.choices(survivors, weights=range(len(survivors), 0, -1))
        # The mix is counted out rather than drawn, so that a small population gets both operators too.
        if len(survivors) > 1 and self.bred["crossover"] + 0.5 <= self.rules.crossover * (self.bred.total() + 1):
            others = [other for other in survivors if other is not parent]
            mate = min(self.random.choices(others, k=2), key=parent.likeness)
            idea = Idea(next(self.ids), generation, "crossover", (parent, mate))
        else:
            idea = Idea(next(self.ids), generation, "mutation", (parent,))
        self.bred[idea.operator] += 1
        return idea

    async def _raise(self, idea: Idea) -> None:
        """Each idea goes to the judge as soon as it is written, without waiting for its siblings."""
        record, parents = self.breeder.record, [parent.id for parent in idea.parents]
        birth = {"idea": idea.id, "generation": idea.generation, "operator": idea.operator, "parents": parents}
        async with self.slots:
            try:
                idea.text = (await self.breeder.write(idea)).strip()
                if not idea.text:
                    raise Refusal("The model wrote nothing.")
                record(f"born {idea.id}", "idea_born", birth | {"text": idea.text})
                self._rank(idea)
                if idea.wording not in self.verdicts:
                    self.verdicts[idea.wording] = asyncio.create_task(self.breeder.judge(idea))
                idea.verdict = await self.verdicts[idea.wording]
            except Refusal as refusal:
                self.failure = refusal.detail
                self.exhausted |= isinstance(refusal, ExhaustedError)
                return record(f"failed {idea.id}", "idea_failed", birth | {"detail": refusal.detail})
        record(f"scored {idea.id}", "idea_scored", {"idea": idea.id} | asdict(idea.verdict))
        return self._rank(idea)

    def _rank(self, idea: Idea) -> None:
        leader = self.leader
        if not leader or (idea.verdict and (not leader.verdict or ranked([idea, leader])[0] is idea)):
            self.leader = idea
            self.breeder.leads(idea)

    def _duplicates(self, young: list[Idea]) -> dict[int, int]:
        """For each idea that only repeats an earlier one, that one."""
        firsts = {idea.id: self.originals.setdefault(idea.wording, idea).id for idea in young if idea.verdict}
        return {id: first for id, first in firsts.items() if id != first}

    def _cull(self, generation: int, population: list[Idea], duplicates: dict[int, int]) -> list[Idea]:
        survivors, crowded = select(population, self.rules.survivors)
        scores = [idea.score for idea in population]
        summary = {
            "generation": generation,
            "best": max(scores),
            "mean": round(fmean(scores), 6),
            "worst": min(scores),
            "size": len(population),
            "survivors": [idea.id for idea in survivors],
            "crowded": [idea.id for idea in crowded],
            "duplicates": list(map(list, duplicates.items())),
        }
        self.breeder.record(f"generation {generation}", "generation_ended", summary)
        return survivors

    async def _final(self, finalists: list[Idea]) -> Idea:
        """A win counts only if it holds in both orders, since judges favour a position. Scores settle a tie."""
        pairs = list(combinations(finalists, 2))
        winners = await together(self._bout(*order) for pair in pairs for order in (pair, pair[::-1]))
        wins = Counter(one for one, other in zip(winners[::2], winners[1::2], strict=True) if one is other)
        return max(finalists, key=wins.__getitem__)

    async def _bout(self, first: Idea, second: Idea) -> Idea | None:
        try:
            winner, reason = await self.breeder.prefer(first, second)
        except Refusal as refusal:
            winner, reason = None, refusal.detail
        bout = {"first": first.id, "second": second.id, "winner": winner and winner.id, "reason": reason}
        self.breeder.record(f"bout {first.id} {second.id}", "finalists_met", bout)
        return winner
