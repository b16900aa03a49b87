from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Invalid
from accounts.pages import public_url
from organisms.access import Need, organism_for
from organisms.actions.checks import MAX_TEXT
from organisms.api.base import Input, View, operation
from organisms.shapes import Json
from organisms.text import clean
from organisms.triggers import actions, firing, shapes
from organisms.triggers.access import trigger_for, triggers_of
from organisms.triggers.models import Trigger
from organisms.uploads import TooLarge

MAX_BODY_BYTES = 4 * MAX_TEXT


class TriggerPatch(Input, shapes.TriggerChange):
    pass


class TriggerPost(Input, shapes.NewTrigger):
    pass


class WebhookQuery(Input):
    secret: str = Field("", description="For a caller that cannot send `Authorization: Bearer SECRET`.")


class TriggerView(View):
    def json(self, trigger: Trigger, secret: str | None = None) -> Json:
        return shapes.trigger_json(trigger, public_url(self.request, ""), secret)


class Triggers(TriggerView):
    ordering = ("created_at", "id")

    @operation("list_triggers", "triggers", lists=shapes.Trigger)
    def get(self, request: Request, id: UUID) -> Response:
        """Its schedules and webhooks, whoever pays for them."""
        return self.page(triggers_of(organism_for(self.user, id)), self.json)

    @operation("create_trigger", "triggers", shapes.Trigger, status=201, body=TriggerPost)
    def post(self, request: Request, id: UUID) -> Response:
        """You pay for its prompts. A webhook's secret is in this reply, and in no other."""
        organism = organism_for(self.user, id, Need.PROMPT)
        return Response(self.json(*actions.create_trigger(self.user, organism, **dict(self.body(TriggerPost)))), 201)


class OneTrigger(TriggerView):
    @operation("read_trigger", "triggers", shapes.Trigger)
    def get(self, request: Request, id: UUID) -> Response:
        """With what it has spent today."""
        return Response(self.json(trigger_for(self.user, id)))

    @operation("change_trigger", "triggers", shapes.Trigger, body=TriggerPatch)
    def patch(self, request: Request, id: UUID) -> Response:
        """For its payer. Any member may send `{"enabled": false}`."""
        trigger = trigger_for(self.user, id, Need.PROMPT)
        changes = self.body(TriggerPatch).model_dump(exclude_unset=True)
        return Response(self.json(actions.update_trigger(self.user, trigger, **changes)))

    @operation("delete_trigger", "triggers", status=204)
    def delete(self, request: Request, id: UUID) -> Response:
        """For its payer, the organism's owner or a team admin. Its prompts stay; held ones are cancelled."""
        actions.delete_trigger(self.user, trigger_for(self.user, id))
        return Response(status=204)


class Secret(TriggerView):
    @operation("renew_webhook_secret", "triggers", shapes.Trigger)
    def post(self, request: Request, id: UUID) -> Response:
        """The old secret stops working at once."""
        trigger = trigger_for(self.user, id, Need.PROMPT)
        return Response(self.json(trigger, actions.renew_secret(self.user, trigger)))


class Firings(View):
    ordering = ("-id",)

    @operation("list_firings", "triggers", lists=shapes.Firing)
    def get(self, request: Request, id: UUID) -> Response:
        """The prompts that it has sent, and the calls that wait, newest first."""
        return self.page(trigger_for(self.user, id).firings.defer("text"), shapes.firing_json)


class Webhook(View):
    authentication_classes = []
    permission_classes = []

    @operation(
        "call_webhook", "triggers", shapes.Firing, status=202, body={"*/*": OpenApiTypes.STR}, query=WebhookQuery
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Takes the webhook's own secret as the bearer token, any text as the body, and an `Idempotency-Key`."""
        secret = self.query(WebhookQuery).secret or request.headers.get("Authorization", "").rpartition(" ")[2]
        webhook = firing.webhook_for(id, clean(secret))
        accepted = firing.call_webhook(webhook, _text_of(request), request.headers.get("Idempotency-Key", ""))
        return Response(shapes.firing_json(accepted), 202)


def _text_of(request: Request) -> str:
    raw = request._request.read(MAX_BODY_BYTES + 1)
    if len(raw) > MAX_BODY_BYTES:
        raise TooLarge(f"At most {MAX_TEXT:,} characters are allowed.")
    try:
        return raw.decode(request.encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError, LookupError:
        raise Invalid.field("body", "Send UTF-8 text, or name its charset in Content-Type.") from None
