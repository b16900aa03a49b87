"""The cases on a served Zygote, through REST."""

import asyncio
import json
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import psutil

from benchmarks.cases import CHILD_PROMPT, ROOT_PROMPT, Case
from tests.support.served import Client, Product
from tests.support.services import Postgres, Redis

RAISED_LIMITS = {
    "appraisal": "self",
    "max_cells": 10_000,
    "max_cost_usd": 10**6,
    "energy_budget": 10**9,
    **dict.fromkeys(("max_tokens", "max_turns", "max_steps"), 10**12),
}


def on_many_machines(postgres: Postgres, redis: Redis) -> dict[str, str]:
    return {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "ZYGOTE_SECRET_KEY": secrets.token_hex(32)}


def team_leader(product: Product, model_url: str, **provider: Any) -> Client:
    """A user with the model and the two phenotypes of the cases."""
    user = product.user(admin=True)
    user.use(model_url, **{"max_concurrency": 1000, "context_window": 10**7} | provider, input_price=3, output_price=15)
    user.create("phenotypes/", name="lead", description="Leads.", system_prompt=ROOT_PROMPT, tools=["spawn"])
    user.create("phenotypes/", name="worker", description="Works.", system_prompt=CHILD_PROMPT, min_boot_energy=2000)
    return user


def new_organism(user: Client, **settings: Any) -> str:
    return user.create("organisms/", name="Benchmark", root="lead", settings=RAISED_LIMITS | settings)["id"]


def session_of(user: Client) -> aiohttp.ClientSession:
    unlimited = {"connector": aiohttp.TCPConnector(limit=0), "timeout": aiohttp.ClientTimeout()}
    return aiohttp.ClientSession(user.url, headers=user.headers, raise_for_status=True, **unlimited)


async def ask(http: aiohttp.ClientSession, organism: str, task: str) -> dict[str, Any]:
    prompt = await (await http.post(f"/api/v1/organisms/{organism}/prompts/?wait=60", json={"text": task})).json()
    while prompt["status"] in ("queued", "running"):
        prompt = await (await http.get(f"/api/v1/prompts/{prompt['id']}/?wait=60")).json()
    return prompt


async def watch_to_the_end(socket: aiohttp.ClientWebSocketResponse) -> None:
    """Reads every frame, as a browser on another machine would, without spending this machine's time on them."""
    async for frame in socket:
        if '"type":"prompt_finished"' in frame.data:
            assert json.loads(frame.data)["events"]
            return
    raise AssertionError("A viewer's socket closed early.")


class Zygote:
    def __init__(self, product: Product, model_url: str, **provider: Any) -> None:
        self.product, self.process = product, psutil.Process(product.serve().pid)
        self.user = team_leader(product, model_url, **provider)
        self.cpu_seconds = 0.0
        """Of the server, in the latest run."""

    def run(self, case: Case, viewers: int = 0) -> float:
        """The seconds from sending the first prompt to having the last answer."""
        organisms = [new_organism(self.user) for _ in range(case.roots)]
        before = sum(self.process.cpu_times()[:2])
        seconds, prompts = asyncio.run(self._timed(organisms, case.tasks(), viewers))
        self.cpu_seconds = sum(self.process.cpu_times()[:2]) - before
        assert all(prompt["answer"] == case.answer for prompt in prompts), prompts[0]
        assert sum(prompt["usage"]["turns"] for prompt in prompts) == case.turns
        return seconds

    async def _timed(self, organisms: list[str], tasks: list[str], viewers: int) -> tuple[float, list[Any]]:
        async with session_of(self.user) as http:
            watched = [organisms[number % len(organisms)] for number in range(viewers)]
            sockets = [await http.ws_connect(f"/ws/organisms/{id}/", max_msg_size=0) for id in watched]
            await asyncio.sleep(0.2)  # until the runner knows of the viewers, and so streams to them
            started = time.perf_counter()
            asked = [ask(http, *pair) for pair in zip(organisms, tasks, strict=True)]
            results = await asyncio.gather(*asked, *map(watch_to_the_end, sockets))
            return time.perf_counter() - started, results[: len(tasks)]


@contextmanager
def served(model_url: str, env: dict[str, str], **provider: Any) -> Iterator[Zygote]:
    with tempfile.TemporaryDirectory() as folder, Product(folder, **env) as product:
        yield Zygote(product, model_url, **provider)
        assert "Traceback" not in product.log, product.log
