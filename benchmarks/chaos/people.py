"""Someone who keeps an organism at work, and watches it, whatever happens to the server."""

import asyncio
from contextlib import suppress
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.chaos.witness import CHILDREN, NOTES, Witness

TURNS = 2 + CHILDREN * (NOTES + 1)
LIMITS = {"ROOT": 100, "GREEDY": 0.4}


class Person:
    def __init__(self, http: aiohttp.ClientSession, organism: str, role: str) -> None:
        self.http, self.organism, self.role = http, organism, role
        self.path = f"/api/v1/organisms/{organism}/"
        self.prompts: dict[str, dict[str, Any]] = {}
        self.seen: list[dict[str, Any]] = []

    async def call(self, method: str, path: str, **options: Any) -> Any:
        while True:
            try:
                return await (await self.http.request(method, path, **options)).json()
            except aiohttp.ClientError as error:
                if getattr(error, "status", 503) != 503:
                    raise
            await asyncio.sleep(0.3)

    async def every(self, path: str) -> list[Any]:
        page = await self.call("GET", path)
        return page["results"] + (await self.every(page["next"]) if page["next"] else [])

    async def work(self, enough: asyncio.Event) -> None:
        while not enough.is_set():
            name = uuid4().hex
            body = {"text": f"{self.role} {name}", "max_cost_usd": LIMITS[self.role]}
            prompt = await self.call("POST", self.path + "prompts/", json=body, headers={"Idempotency-Key": name})
            while not prompt["finished_at"]:
                await asyncio.sleep(0.5 if prompt["status"] == "paused" else 0)
                prompt = await self.call("GET", f"/api/v1/prompts/{prompt['id']}/?wait=60")
            self.prompts[name] = prompt

    async def watch(self) -> None:
        while True:
            after = self.seen[-1]["seq"] if self.seen else 0
            with suppress(aiohttp.ClientError):
                async with self.http.ws_connect(f"/ws/organisms/{self.organism}/?after={after}") as socket:
                    async for frame in socket:
                        if frame.type == aiohttp.WSMsgType.TEXT:
                            self.seen += frame.json().get("events", [])
            await asyncio.sleep(0.3)

    async def complaints(self, witness: Witness) -> list[str]:
        events = await self.every(self.path + "events/")
        for _ in range(100):
            await asyncio.sleep(0.3 if len(self.seen) < len(events) else 0)
        states = {cell["id"]: cell["state"] for cell in await self.every(self.path + "cells/")}
        checks = {
            "its event numbers have a gap or a repeat": [e["seq"] for e in events] == list(range(1, len(events) + 1)),
            "its viewer did not see what a fresh one does": self.seen == events and self._states_seen() == states,
            "a prompt was queued twice": sum(e["type"] == "prompt_queued" for e in events) == len(self.prompts),
        }
        for name, prompt in self.prompts.items():
            mine = [event for event in events if event["prompt"] == prompt["id"]]
            assumed = sum(event["data"]["calls"] for event in mine if event["type"] == "usage_assumed")
            turns = prompt["usage"]["turns"]
            if self.role == "ROOT":
                right = (prompt["answer"], turns) == (f"{CHILDREN} OF {name}", TURNS)
            else:
                right = prompt["stop_reason"] == "cost"
            checks[f"this ended wrongly: {prompt}"] = right
            checks[f"{name} passed its limit"] = witness.dollars[name] <= LIMITS[self.role]
            checks[f"{name} made calls that it did not count"] = witness.billable[name] <= turns + assumed
        return [f"Organism {self.organism}: {complaint}" for complaint, passed in checks.items() if not passed]

    def _states_seen(self) -> dict[int, str]:
        implied = {"cell_boot": "idle", "cell_spawned": "active", "cell_death": "dead", "cell_state": None}
        changes = [event for event in self.seen if event["type"] in implied]
        return {event["cell"]: implied[event["type"]] or event["data"]["state"] for event in changes}
