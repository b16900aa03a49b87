"""With Redis, files are read by Celery workers. Prompts wait for files, so a runner reads what no worker takes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import Error as DatabaseError

from organisms.documents import reading
from organisms.documents.tasks import read_document

LOOK_SECONDS = 3

_thread = ThreadPoolExecutor(1, "neglected")


def _unclaimed() -> set[int]:
    return set(reading.unclaimed().values_list("pk", flat=True))


async def read_neglected() -> None:
    """One at a time, those that were also unclaimed at the look before."""
    look = database_sync_to_async(_unclaimed, thread_sensitive=False, executor=_thread)
    waiting: set[int] = set()
    while settings.REDIS_URL:
        await asyncio.sleep(LOOK_SECONDS)
        with suppress(DatabaseError):
            before, waiting = waiting, await look()
            for document_id in sorted(before & waiting):
                await asyncio.wrap_future(_thread.submit(read_document.run, document_id))
