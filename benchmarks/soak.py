"""200 open sockets and 100 running organisms, held for five minutes on one served process with PostgreSQL and Redis."""

import argparse
import asyncio
import resource
import statistics
import time
from dataclasses import dataclass, field

import aiohttp
import httpx

from benchmarks.cases import Case
from benchmarks.figures import Figures
from benchmarks.model import scripted_model
from benchmarks.team import Zygote, ask, new_organism, on_many_machines, served, session_of
from tests.support.services import Postgres, Redis
from zygote_site.addresses import POOL_SIZE

ORGANISMS, SOCKETS_EACH = 100, 2
WORK = Case("soak", children=3, notes=3, latency=1)
CONTEXT = 4000
"""A root keeps its context from prompt to prompt. This one is full within a minute, so the work stops growing."""
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'zygote'"


@dataclass
class Record:
    prompts: int = 0
    megabytes: list[float] = field(default_factory=list)
    connections: list[int] = field(default_factory=list)
    pages: list[float] = field(default_factory=list)


def signed_in(zygote: Zygote) -> httpx.Client:
    browser = httpx.Client(base_url=zygote.user.url, follow_redirects=True, trust_env=False, timeout=60)
    page = browser.get("/")
    form = {"login": zygote.user.username, "password": zygote.user.password}
    browser.post(page.url, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).raise_for_status()
    browser.follow_redirects = False
    return browser


def milliseconds(browser: httpx.Client, organism: str) -> float:
    return browser.get(f"/organisms/{organism}/").raise_for_status().elapsed.total_seconds() * 1000


async def follow(http: aiohttp.ClientSession, organism: str) -> None:
    seq = 0
    async with http.ws_connect(f"/ws/organisms/{organism}/") as socket:
        async for frame in socket:
            for event in frame.json().get("events", ()):
                assert event["seq"] == (seq := seq + 1)
    raise AssertionError("A socket closed.")


async def hold(zygote: Zygote, postgres: Postgres, browser: httpx.Client, seconds: float) -> Record:
    """Any failed request, wrong answer or closed socket ends the run with its error."""
    record, organisms = Record(), [new_organism(zygote.user) for _ in range(ORGANISMS)]
    end = time.monotonic() + seconds

    async def keep_busy(organism: str) -> None:
        while time.monotonic() < end:
            assert (await ask(http, organism, *WORK.tasks()))["answer"] == WORK.answer
            record.prompts += 1

    def sample() -> None:
        record.megabytes.append(zygote.process.memory_info().rss / 2**20)
        record.connections.append(postgres.query(CONNECTIONS)[0][0])
        record.pages.append(milliseconds(browser, organisms[len(record.pages) % ORGANISMS]))

    async with session_of(zygote.user) as http, asyncio.TaskGroup() as group:
        viewers = [group.create_task(follow(http, id)) for id in organisms * SOCKETS_EACH]
        workers = [group.create_task(keep_busy(id)) for id in organisms]
        while time.monotonic() < end:
            await asyncio.sleep(0.5)
            await asyncio.to_thread(sample)
        await asyncio.wait(workers)
        for viewer in viewers:
            viewer.cancel()
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    seconds = parser.parse_args().seconds
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with (
        scripted_model() as model,
        Postgres(durable=True) as postgres,
        Redis() as redis,
        served(model.url, on_many_machines(postgres, redis), context_window=CONTEXT) as zygote,
    ):
        for process in zygote.product.processes:
            if process.pid != zygote.process.pid:
                process.kill()  # the one that made the user, whose own connections would be counted
        browser = signed_in(zygote)
        record = asyncio.run(hold(zygote, postgres, browser, seconds))
        idle = [milliseconds(browser, organism["id"]) for organism in zygote.user.list("organisms/")]
    figures, fifth = Figures(), len(record.megabytes) // 5
    early, late = (statistics.median(part) for part in (record.megabytes[fifth : 2 * fifth], record.megabytes[-fifth:]))
    figures.note("Prompts answered, with no failed request", record.prompts, "", f"{seconds:g} s")
    figures.at_most(
        "Memory in the last fifth, against the second",
        late / early,
        1.05,
        detail=f"{late:.0f} MB against {early:.0f} MB",
    )
    figures.at_most("Database connections", max(record.connections), POOL_SIZE + 1, "")
    for name, times in (("under load", record.pages), ("idle", idle)):
        slow = statistics.quantiles(times, n=20)[-1]
        figures.note(f"An organism's page, {name}", statistics.median(times), " ms", f"95% within {slow:.0f} ms")
    figures.exit()


if __name__ == "__main__":
    main()
