"""Sending a prompt, and seeing it through."""

import asyncio
import math
from contextlib import suppress
from typing import Annotated, Any
from uuid import uuid4

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from accounts.models import User
from monitor.mcp.caller import act, caller_of
from monitor.mcp.server import ENDS, READS, SPENDS, server
from monitor.mcp.tasks import Task, wait_for
from organisms import actions
from organisms.access import Need, organism_for, prompt_for
from organisms.api.waiting import LONGEST_WAIT
from organisms.bus import background
from organisms.consent.actions import answer_request

Energy = Annotated[float | None, Field(description="How large a team it may grow; 300 by default.")]
Money = Annotated[float | None, Field(description="The most that this prompt may spend.")]
Tokens = Annotated[int | None, Field(description="The most tokens that it may use. This bounds a free model too.")]
Turns = Annotated[int | None, Field(description="The most model calls that it may make.")]
Params = Annotated[dict[str, Any] | None, Field(description="The root's params, such as an evolution's `generations`.")]

_cancellations: set[asyncio.Task[Any]] = set()


async def _send(
    context: Context,
    organism_id: str,
    text: str,
    energy_budget: Energy,
    max_cost_usd: Money,
    max_tokens: Tokens,
    max_turns: Turns,
    params: Params,
) -> str:
    key = caller_of(context).key_of(context.request_id) + uuid4().hex

    def send(user: User) -> str:
        organism = organism_for(user, organism_id, Need.PROMPT)
        sent = actions.send_prompt(
            user,
            organism,
            text,
            idempotency_key=key,
            params=params,
            energy_budget=energy_budget,
            max_cost_usd=max_cost_usd,
            max_tokens=max_tokens,
            max_turns=max_turns,
        )
        return str(sent.pk)

    return await act(context, send)


async def _cancel(context: Context, task_id: str) -> None:
    await act(context, lambda user: actions.cancel_prompt(user, prompt_for(user, task_id, Need.PROMPT)))


@server.tool(annotations=SPENDS)
async def prompt(
    context: Context,
    organism_id: str,
    text: str,
    energy_budget: Energy = None,
    max_cost_usd: Money = None,
    max_tokens: Tokens = None,
    max_turns: Turns = None,
    params: Params = None,
) -> Task:
    """Send a prompt, and wait until it is answered or paused. Cancelling this call cancels the prompt."""
    sending = asyncio.create_task(
        _send(context, organism_id, text, energy_budget, max_cost_usd, max_tokens, max_turns, params)
    )

    async def cancel() -> None:
        with suppress(ToolError):
            await _cancel(context, await sending)

    try:
        return await wait_for(context, await asyncio.shield(sending), math.inf)
    except asyncio.CancelledError:
        if caller_of(context).cancelled:  # a server that stops leaves the prompt to go on
            _cancellations.add(task := background(cancel()))
            task.add_done_callback(_cancellations.discard)
        raise


@server.tool(annotations=SPENDS)
async def prompt_async(
    context: Context,
    organism_id: str,
    text: str,
    energy_budget: Energy = None,
    max_cost_usd: Money = None,
    max_tokens: Tokens = None,
    max_turns: Turns = None,
    params: Params = None,
) -> Task:
    """Send a prompt, and return at once with the `task_id` for poll_result."""
    sent = await _send(context, organism_id, text, energy_budget, max_cost_usd, max_tokens, max_turns, params)
    return await wait_for(context, sent, 0)


@server.tool(annotations=READS)
async def poll_result(
    context: Context, task_id: str, wait_seconds: Annotated[float, Field(ge=0, le=LONGEST_WAIT)] = 0
) -> Task:
    """Read a prompt's status, and its answer once it is done. It can wait while the prompt is queued or running."""
    return await wait_for(context, task_id, wait_seconds)


@server.tool(annotations=ENDS)
async def cancel_task(context: Context, task_id: str) -> Task:
    """Stop a prompt's work and its spending."""
    await _cancel(context, task_id)
    return await wait_for(context, task_id, 5)


@server.tool(annotations=SPENDS)
async def resume_task(context: Context, task_id: str) -> Task:
    """Go on with a prompt that a person or its provider paused. One that a limit ended needs a new prompt."""
    await act(context, lambda user: actions.resume_prompt(user, prompt_for(user, task_id, Need.PROMPT)))
    return await wait_for(context, task_id, 2)


@server.tool(annotations=SPENDS)
async def answer_question(context: Context, task_id: str, request_id: str, text: str) -> Task:
    """Give the user's answer to a question in a task's `requests`. An approval is given by the user, at its `url`."""
    await act(context, lambda user: answer_request(user, prompt_for(user, task_id, Need.PROMPT), request_id, text))
    return await wait_for(context, task_id, 0)
