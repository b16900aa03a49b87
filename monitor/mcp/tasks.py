"""A prompt as an MCP client sees it, and the wait for its answer."""

import time
from itertools import count
from typing import Any
from uuid import UUID

from django.urls import reverse
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from accounts.models import User
from monitor.mcp.caller import act, caller_of
from monitor.terminal.words import line, money
from organisms import shapes
from organisms.access import prompt_for
from organisms.consent.access import open_requests
from organisms.consent.shapes import OpenRequest
from organisms.feed import is_settled, settled
from organisms.models import UNFINISHED, Event, Prompt, Status
from organisms.text import counted

LOOK_SECONDS = 1
HEARTBEAT_SECONDS = 10
NEWS = ("prompt_started", "prompt_closing", "cell_spawned", "tool_call", "progress", "model_retry", "request_opened")


class Task(BaseModel):
    task_id: str
    organism_id: str
    status: Status
    stop_reason: str | None = Field(description="`answered`, the limit that cut it short, or why it is paused.")
    answer: str | None
    error: str | None
    usage: shapes.Usage
    requests: list[OpenRequest] = Field(description="Questions and approvals that wait for the user.")
    progress: str | None = Field(None, description="Its latest step, while it is queued or running.")
    url: str = Field(description="Where the user can watch it, and give approvals.")


def task_of(context: Context[Any, Any], prompt: Prompt) -> Task:
    return Task(
        **shapes.prompt_json(prompt),
        task_id=str(prompt.pk),
        organism_id=str(prompt.organism_id),
        requests=open_requests(prompt) if prompt.status in UNFINISHED else [],
        url=caller_of(context).site + reverse("organism", args=[prompt.organism_id]),
    )


async def wait_for(context: Context[Any, Any], id: str, seconds: float) -> Task:
    """Until it has settled, with progress for a client that asked for it."""
    steps, said, said_at, end = count(1), "", 0.0, time.monotonic() + seconds

    def look(user: User) -> tuple[Task, str]:
        task = task_of(context, prompt := prompt_for(user, id))
        return task, "" if is_settled(prompt) else _news(task)

    while True:
        task, news = await act(context, look)
        if not news or (now := time.monotonic()) >= end:
            return task.model_copy(update={"progress": news or None})
        if news != said or now > said_at + HEARTBEAT_SECONDS:
            said, said_at = news, now
            await context.report_progress(next(steps), message=news)
        await settled(UUID(task.task_id), min(LOOK_SECONDS, end - now))


def _news(task: Task) -> str:
    if task.status == Status.QUEUED:
        return task.stop_reason or "queued"
    events = Event.objects.filter(organism_id=task.organism_id, prompt=task.task_id, type__in=NEWS)
    latest = events.order_by("-seq").values("type", "cell", "data").first()
    spent = f"{counted(task.usage.turns, 'turn')}, {money(task.usage.cost_usd)}"
    return f"{line(dict(latest))} ({spent})" if latest else spent
