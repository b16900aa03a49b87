"""The evolutionary loop by itself, with a breeder that needs no model."""

import asyncio
import random

import pytest

from accounts.errors import Refusal
from lab.evolution.engine import Evolution, ExhaustedError, Rules
from lab.evolution.ideas import Idea, Verdict, select
from tests.lab.players import WORDS


class Breeder:
    """Its replies follow from what is asked; only their order follows from `jitter`."""

    def __init__(self, seed=0, jitter=0, failures=0, repeats=0):
        self.seed, self.failures, self.repeats, self.pace = seed, failures, repeats, random.Random(jitter)
        self.events, self.judged = {}, []

    async def _dice(self, *key):
        for _ in range(self.pace.randrange(6)):
            await asyncio.sleep(0)
        dice = random.Random(repr((self.seed, *key)))
        if dice.random() < self.failures:
            raise Refusal("It failed.")
        return dice

    async def write(self, idea):
        dice = await self._dice("write", idea.id)
        repeated = idea.parents and dice.random() < self.repeats
        return idea.parents[0].text.upper() if repeated else " ".join(dice.choices(WORDS, k=12))

    async def judge(self, idea):
        self.judged.append(idea.wording)
        return Verdict(round((await self._dice("judge", idea.wording)).random(), 2), {}, "")

    async def prefer(self, first, second):
        return first, "It came first."

    def record(self, key, type, data):
        assert key not in self.events
        self.events[key] = (type, data)

    def leads(self, idea):
        self.leader = idea

    def of(self, wanted):
        return [data for type, data in self.events.values() if type == wanted]


async def run(breeder, **rules):
    rules = Rules(**{"seed": 1, "finalists": 3} | rules)
    return await Evolution(rules, breeder).run(rules.population)


@pytest.mark.parametrize("seed", range(25))
async def test_what_holds_whatever_fails_or_repeats(seed):
    dice = random.Random(seed)
    rules = {"seed": seed, "population": dice.randint(5, 16), "survival": dice.random(), "crossover": dice.random()}
    breeder, replay = (Breeder(seed, jitter, failures=0.15, repeats=0.3) for jitter in (1, 2))
    champion = await run(breeder, **rules)
    await run(replay, **rules)

    assert replay.events == breeder.events, "the order of replies changed the outcome"
    scores = {data["idea"]: data["score"] for data in breeder.of("idea_scored")}
    bests = [data["best"] for data in breeder.of("generation_ended")]
    assert len(bests) == 5 and bests == sorted(bests)
    assert champion.score == bests[-1] == max(scores.values()) == breeder.leader.score
    assert len(breeder.judged) == len(set(breeder.judged))
    assert not scores.keys() & {data["idea"] for data in breeder.of("idea_failed")}
    assert all(parent in scores for data in breeder.of("idea_born") for parent in data["parents"])


@pytest.mark.parametrize(("share", "hybrids"), [(0, 0), (0.35, 4), (0.5, 6), (1, 12)])
async def test_the_mix_of_operators_is_kept(share, hybrids):
    await run(breeder := Breeder(), crossover=share)
    parents = [data["parents"] for data in breeder.of("idea_born") if data["parents"]]
    assert len(parents) == 12 and sum(len(set(pair)) == 2 for pair in parents) == hybrids


def test_near_duplicates_yield_to_variety_unless_there_is_none():
    text = "Build floating gardens along the quay that rise with the tide and soak up the rain from every roof nearby"
    texts = [text, text.replace("every", "each"), text + " too", "Pay households to replace paving with gravel"]
    ideas = [Idea(id, 1, "seed", text=text, verdict=Verdict(1 - id / 10, {}, "")) for id, text in enumerate(texts)]
    assert select(ideas, 2) == ([ideas[0], ideas[3]], ideas[1:3])
    assert select(ideas, 3) == ([ideas[0], ideas[1], ideas[3]], [ideas[2]])


async def test_a_finalist_who_wins_in_both_orders_beats_a_higher_score():
    class Contrary(Breeder):
        async def prefer(self, first, second):
            return min(first, second, key=lambda idea: idea.score), ""

    champion = await run(breeder := Contrary())
    assert champion.id == breeder.of("generation_ended")[-1]["survivors"][2]
    bouts = {(data["first"], data["second"]) for data in breeder.of("finalists_met")}
    assert len(bouts) == 6 and bouts == {(second, first) for first, second in bouts}


async def test_it_can_stop_on_a_plateau():
    class Flat(Breeder):
        async def judge(self, idea):
            return Verdict(0.5, {}, "")

    champion = await run(breeder := Flat(), generations=30, plateau=2)
    assert len(breeder.of("generation_ended")) == 3
    assert breeder.of("evolution_crowned") == [{"idea": champion.id, "ending": "plateau"}]


async def test_it_ends_with_the_best_so_far_when_nothing_more_can_be_scored():
    class Poor(Breeder):
        async def judge(self, idea):
            if idea.generation > 1:
                raise ExhaustedError("No money.")
            return await super().judge(idea)

    champion = await run(breeder := Poor())
    assert (champion.generation, breeder.of("evolution_crowned")[0]["ending"]) == (1, "limit")


async def test_with_no_founder_it_fails_with_the_reason():
    with pytest.raises(Refusal, match="It failed"):
        await run(Breeder(failures=1))
