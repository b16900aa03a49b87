import asyncio
import random

from cells.llm import Limiter, limiter_for
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Endpoint


def rate_limit(seconds):
    return ModelError(Failure.RATE_LIMIT, "Slow down", seconds)


async def test_tenants_take_turns():
    limiter, order = Limiter(1), []

    async def call(tenant):
        await limiter.acquire(tenant)
        order.append(tenant)
        await asyncio.sleep(0)
        limiter.release(None)

    await asyncio.gather(*map(call, "aaaaabbc"))
    assert "".join(order) == "aabcabaa"


async def test_contention_halves_the_concurrency():
    limiter = Limiter(16)
    for _ in range(4):
        await limiter.acquire("a")
    limiter.release(ModelError(Failure.CONTENTION, "Context size has been exceeded."))
    assert limiter.width == 2


async def test_a_burst_of_rate_limits_holds_everyone_and_narrows_once():
    limiter, clock = Limiter(8), asyncio.get_running_loop().time
    for _ in range(8):
        await limiter.acquire("a")
    start = clock()
    for seconds in (0.01, 0.08, None, 0.02, 0.01, 0.01, 0.01, 0.01):
        limiter.release(rate_limit(seconds))
    assert limiter.width == 4
    await limiter.acquire("b")
    assert clock() - start >= 0.079
    for _ in range(20):
        limiter.release(None)
        await limiter.acquire("b")
    assert limiter.width == 8


async def test_there_is_one_limiter_for_a_key_and_it_follows_the_setting():
    one, same_key, other_key = (Endpoint("groq", model, "url", key, 1) for model, key in ("ak", "bk", "ax"))
    limiter = limiter_for(one, 1)
    await limiter.acquire("a")
    waiting = asyncio.create_task(limiter.acquire("a"))
    await asyncio.sleep(0)
    assert limiter_for(same_key, 2) is limiter is not limiter_for(other_key, 2)
    await asyncio.wait_for(waiting, 5)


async def test_no_slot_is_lost_or_overbooked_whatever_is_cancelled():
    for seed in range(30):
        rng, limiter, inside = random.Random(seed), Limiter(3), set()

        async def call(number, rng=rng, limiter=limiter, inside=inside):
            await limiter.acquire(number % 4)
            inside.add(number)
            try:
                assert len(inside) <= 3
                await asyncio.sleep(0)
            finally:
                inside.remove(number)
                limiter.release(rate_limit(0) if rng.random() < 0.1 else None)

        calls = [asyncio.create_task(call(number)) for number in range(60)]
        for doomed in rng.sample(calls, 30):
            await asyncio.sleep(0)
            doomed.cancel()
        ends = await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), 10)
        assert not any(isinstance(end, Exception) for end in ends)
        assert limiter.in_flight == 0
