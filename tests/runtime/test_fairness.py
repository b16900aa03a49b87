"""What one organism does must not hold up the others on its runner."""

import asyncio
import os
from types import SimpleNamespace

import psutil

from cells.life.organism import Host, LiveOrganism
from cells.scripts.session import LOW_PRIORITY, Session
from cells.store.thread import DatabaseThread


def test_a_thousand_queries_of_one_organism_do_not_come_before_the_heartbeat_or_another_organism():
    served = []

    async def crowd():
        host = Host(DatabaseThread("test"), lambda: None)
        busy, other = (LiveOrganism(host, SimpleNamespace(pk=number), None) for number in range(2))
        await asyncio.gather(
            *[busy.read(served.append, "busy") for _ in range(1000)], other.read(served.append, "other")
        )
        host.reader.executor.shutdown()

    asyncio.run(crowd())
    assert served.index("other") < 5


def test_code_that_computes_for_long_yields_the_processor():
    async def spin():
        async with Session("payer", "organism", {}) as session:
            pid = session.worker.worker_pid
            assert os.getpriority(os.PRIO_PROCESS, pid) < LOW_PRIORITY
            spinning = asyncio.ensure_future(session.evaluate("while True:\n    pass"))
            await asyncio.sleep(1)
            threads = [thread.id for thread in psutil.Process(pid).threads()] if psutil.LINUX else [pid]
            priority = min(os.getpriority(os.PRIO_PROCESS, thread) for thread in threads)
            spinning.cancel()
        return priority

    assert asyncio.run(spin()) == LOW_PRIORITY
