from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from organisms.access import Need, organism_for, prompt_for
from organisms.api.base import Input, View, operation
from organisms.consent import actions
from organisms.consent.access import approvals_of, open_requests
from organisms.consent.shapes import OpenRequest


class OpenRequests(BaseModel):
    results: list[OpenRequest]
    next: None


class RequestAnswer(Input):
    text: str = Field("", description="The answer to a question, or the reason for a refusal.")
    decision: Literal["once", "always", "refuse"] | None = Field(None, description="A question can only be refused.")


class StandingApproval(Input):
    tool: str


class Requests(View):
    @operation("list_requests", "prompts", OpenRequests)
    def get(self, request: Request, id: UUID) -> Response:
        """The questions and approvals that its cells wait for."""
        return Response({"results": [dict(each) for each in open_requests(prompt_for(self.user, id))], "next": None})


class OneRequest(View):
    @operation("answer_request", "prompts", status=204, body=RequestAnswer)
    def post(self, request: Request, id: UUID, request_id: str) -> Response:
        """For the prompt's payer. `always` also approves the tool's later calls in this organism."""
        prompt = prompt_for(self.user, id, Need.PROMPT)
        actions.answer_request(self.user, prompt, request_id, **dict(self.body(RequestAnswer)))
        return Response(status=204)


class Approvals(View):
    ordering = ("tool",)

    @operation("list_approvals", "organisms", lists=StandingApproval)
    def get(self, request: Request, id: UUID) -> Response:
        """The tools that need no approval in the prompts that you send."""
        return self.page(approvals_of(self.user, organism_for(self.user, id)), lambda row: {"tool": row.tool})

    @operation("approve_tool", "organisms", StandingApproval, status=201, body=StandingApproval)
    def post(self, request: Request, id: UUID) -> Response:
        """Approves a tool's calls beforehand, in the prompts that you send."""
        organism = organism_for(self.user, id, Need.PROMPT)
        approval = self.body(StandingApproval)
        actions.approve_tool(self.user, organism, approval.tool)
        return Response(dict(approval), 201)


class OneApproval(View):
    @operation("withdraw_approval", "organisms", status=204)
    def delete(self, request: Request, id: UUID, tool: str) -> Response:
        """From now on its calls wait for you again."""
        actions.withdraw_approval(self.user, organism_for(self.user, id), tool)
        return Response(status=204)
