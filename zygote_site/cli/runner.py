import asyncio
from argparse import Namespace

from zygote_site.cli.lifetime import settle_in, stop_event
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()
    asyncio.run(work())


async def work() -> None:
    from cells.runner import running

    stop = stop_event()
    async with running():
        settle_in()
        print("The runner is at work.", flush=True)
        await stop.wait()
        print("Handing its organisms over.", flush=True)
