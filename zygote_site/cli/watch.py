import asyncio
import json
import math
import os
from argparse import Namespace
from collections.abc import AsyncIterator
from uuid import UUID

from django.core.management import CommandError

from monitor.terminal.remote import remote_events
from monitor.terminal.screen import Screen
from monitor.terminal.words import Json
from zygote_site.addresses import USUAL_URL, public_url
from zygote_site.home import load_env_file
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    load_env_file()
    if options.url or options.token:
        token = (options.token or os.environ.get("ZYGOTE_TOKEN", "")).strip()
        if not token:
            raise CommandError("A server needs a token: give --token, or set ZYGOTE_TOKEN.")
        url = (options.url or public_url() or USUAL_URL).rstrip("/")
        batches = remote_events(url if "://" in url else f"http://{url}", token, options.organism, options.no_follow)
    else:
        organism, last = local_organism(options.organism)
        batches = local_events(organism, last if options.no_follow else math.inf)
    asyncio.run(print_json(batches) if options.json else show(batches))


def local_organism(id: str | None) -> tuple[UUID, int]:
    """Its id, and the number of its last event."""
    prepare()

    from accounts.actions import first_admin
    from zygote_site.cli.chosen import chosen_organism

    organism = chosen_organism(first_admin(), id, "To watch as someone else, give --token.")
    return organism.pk, organism.last_seq


async def local_events(organism_id: UUID, last: float) -> AsyncIterator[list[Json]]:
    from organisms.feed import follow

    if not last:
        return
    async with follow(organism_id, 0) as feed:
        async for frame in feed:
            if events := json.loads(frame).get("events"):
                yield events
                if events[-1]["seq"] >= last:
                    return


async def print_json(batches: AsyncIterator[list[Json]]) -> None:
    async for events in batches:
        print(*map(json.dumps, events), sep="\n", flush=True)


async def show(batches: AsyncIterator[list[Json]]) -> None:
    with Screen(log=True) as screen:
        async for events in batches:
            screen.show(events)
