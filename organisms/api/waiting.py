"""`?wait=`: holding back a reply about a prompt until it has settled, with no thread and no connection held."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from pydantic import Field
from pydantic_core import to_json
from rest_framework.response import Response

from accounts.models import User
from organisms import bus, shapes
from organisms.access import Need, may, with_organisms
from organisms.api.base import Input, View
from organisms.feed import is_settled, settled
from organisms.models import Prompt

LONGEST_WAIT = 60
type Reading = tuple[User, UUID]


class Patience(Input):
    wait: float = Field(0, ge=0, description=f"Seconds to wait while it is queued or running; {LONGEST_WAIT} at most.")


class PromptReply(Response):
    def __init__(self, user: User, prompt: Prompt, patience: Patience, status: int = 200) -> None:
        super().__init__(shapes.prompt_json(prompt), status)
        self.reading = user, prompt.pk
        self.seconds = min(patience.wait, LONGEST_WAIT) if patience.wait and not is_settled(prompt) else 0


def _bodies(wanted: list[Reading]) -> dict[Reading, bytes]:
    prompts = {prompt.pk: prompt for prompt in with_organisms({id for _, id in wanted})}
    return {
        (user, id): to_json(shapes.prompt_json(prompts[id]))
        for user, id in wanted
        if id in prompts and may(user, prompts[id].organism, Need.READ)
    }


class Rereader:
    """Prompts that one commit has settled are read in one query."""

    def __init__(self) -> None:
        self.wanted: list[Reading] = []

    async def read(self, reading: Reading) -> bytes | None:
        """None if the prompt is gone, or no longer this user's to see, or the database is away."""
        if not self.wanted:
            self.batch = bus.background(self._read_all())
        self.wanted.append(reading)
        return (await asyncio.shield(self.batch)).get(reading)

    async def _read_all(self) -> dict[Reading, bytes]:
        wanted, self.wanted = self.wanted, []
        with suppress(DatabaseError):
            return await database_sync_to_async(_bodies, thread_sensitive=False)(wanted)
        return {}


_rereader = Rereader()


def patient(view: type[View]) -> Callable[..., Coroutine[Any, Any, HttpResponseBase]]:
    respond = sync_to_async(view.as_view())

    @csrf_exempt
    async def respond_when_settled(request: HttpRequest, id: UUID) -> HttpResponseBase:
        reply = await respond(request, id=id)
        if not (isinstance(reply, PromptReply) and reply.seconds):
            return reply
        await settled(reply.reading[1], reply.seconds)
        if body := await _rereader.read(reply.reading):
            return HttpResponse(body, content_type="application/json", status=reply.status_code)
        # The view says why not. But a prompt that was stored must never look refused, or it would be sent again.
        return reply if request.method == "POST" else await respond(request, id=id)

    vars(respond_when_settled).update(cls=view, initkwargs={})  # by these the schema finds its view
    return respond_when_settled
