from collections.abc import Callable
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from organisms import actions, shapes
from organisms.access import Need, organism_for, prompt_for
from organisms.api.base import Input, View, operation
from organisms.api.waiting import Patience, PromptReply
from organisms.models import Prompt

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="A repeat with the same key gives the first prompt back."
)


class NewPrompt(Input):
    text: str
    model: str | None = Field(None, description="One of your saved models, in place of the organism's.")
    energy_budget: float | None = None
    max_cost_usd: float | None = None
    max_tokens: int | None = None
    max_turns: int | None = None
    params: shapes.Json | None = Field(None, description="Values for the root phenotype's `params`.")


class PromptSearch(Input):
    status: str = Field("", max_length=100, description="Only these statuses, separated by commas.")


class Prompts(View):
    ordering = ("seq",)

    @operation("list_prompts", "prompts", lists=shapes.Prompt, query=PromptSearch)
    def get(self, request: Request, id: UUID) -> Response:
        """In the order in which they were sent."""
        rows = organism_for(self.user, id).prompts.select_related("payer").defer("progress", "by_model")
        if statuses := self.query(PromptSearch).status:
            rows = rows.filter(status__in=statuses.split(","))
        return self.page(rows, shapes.prompt_json)

    @operation(
        "send_prompt", "prompts", shapes.Prompt, status=202, body=NewPrompt, query=Patience, headers=[IDEMPOTENCY_KEY]
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Queues a prompt, which your own models and keys pay for. `wait` works as it does when you read one."""
        organism = organism_for(self.user, id, Need.PROMPT)
        key, patience = request.META.get("HTTP_IDEMPOTENCY_KEY", ""), self.query(Patience)
        prompt = actions.send_prompt(self.user, organism, idempotency_key=key, **dict(self.body(NewPrompt)))
        return PromptReply(self.user, prompt, patience, 202)


class OnePrompt(View):
    @operation("read_prompt", "prompts", shapes.Prompt, query=Patience)
    def get(self, request: Request, id: UUID) -> Response:
        """Its status, answer and usage. With `wait`, the reply comes as soon as it has finished or paused."""
        return PromptReply(self.user, prompt_for(self.user, id), self.query(Patience))


class Control(View):
    """The runner carries a control out within a second, so the prompt in the reply may not show it yet."""

    def control(self, id: UUID, action: Callable[[User, Prompt], None]) -> Response:
        prompt = prompt_for(self.user, id, Need.PROMPT)
        action(self.user, prompt)
        return Response(shapes.prompt_json(prompt), 202)


class Cancel(Control):
    @operation("cancel_prompt", "prompts", shapes.Prompt, status=202)
    def post(self, request: Request, id: UUID) -> Response:
        """Stops its cells and their model calls. For any member."""
        return self.control(id, actions.cancel_prompt)


class Pause(Control):
    @operation("pause_prompt", "prompts", shapes.Prompt, status=202)
    def post(self, request: Request, id: UUID) -> Response:
        """Starts no further model call until it is resumed. For any member."""
        return self.control(id, actions.pause_prompt)


class Resume(Control):
    @operation("resume_prompt", "prompts", shapes.Prompt, status=202)
    def post(self, request: Request, id: UUID) -> Response:
        """For its payer."""
        return self.control(id, actions.resume_prompt)
