from uuid import UUID

from django.db.models import QuerySet

from accounts.connections.access import load_server_fingerprints
from accounts.models import User
from organisms.consent.models import Approval
from organisms.consent.shapes import OpenRequest
from organisms.models import Command, Organism, Prompt


def open_requests(prompt: Prompt) -> list[OpenRequest]:
    """Without those whose answer is on its way to the runner."""
    # In this order: the commit that deletes a command also closes its request.
    answers = Command.objects.filter(organism_id=prompt.organism_id, verb="answer").values_list("data", flat=True)
    answered = {answer["request"] for answer in answers}
    progress = Prompt.objects.unfinished().filter(pk=prompt.pk).values_list("progress", flat=True).first()
    return [
        OpenRequest(id=id, **request)
        for id, request in sorted((progress or {}).get("requests", {}).items(), key=lambda item: item[1]["cell"])
        if id not in answered and "outcome" not in request
    ]


def approvals_of(user: User, organism: Organism) -> QuerySet[Approval]:
    """Without those whose MCP server has been removed or replaced."""
    fingerprints = ["", *load_server_fingerprints(user.pk).values()]
    return Approval.objects.filter(organism=organism, user=user, server_fingerprint__in=fingerprints).order_by("tool")


def load_tool_fingerprint(user_id: int | None, tool: str) -> str:
    """The fingerprint of the MCP server of `tool`, or "" if it has none."""
    server, separator, _ = tool.partition("__")
    return load_server_fingerprints(user_id).get(server, "") if separator else ""


def is_approved(organism_id: UUID, user_id: int | None, tool: str) -> bool:
    """An approval that was given before its MCP server existed is bound to that server here."""
    if not (approval := Approval.objects.filter(organism_id=organism_id, user_id=user_id or 0, tool=tool).first()):
        return False
    fingerprint = load_tool_fingerprint(user_id, tool)
    if fingerprint and not approval.server_fingerprint:
        Approval.objects.filter(pk=approval.pk).update(server_fingerprint=fingerprint)
    return approval.server_fingerprint in ("", fingerprint)
