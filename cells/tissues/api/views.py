from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Invalid
from cells.tissues import actions, mutations, stored
from cells.tissues.access import letters_of, mutation_for, mutations_of
from cells.tissues.api import shapes
from cells.tissues.graph import summary
from organisms.access import Need, organism_for, prompt_for
from organisms.api.base import Error, View, operation
from organisms.models import Event
from organisms.shapes import Prompt, prompt_json

TAG = "tissues"
REJECTED = {422: Error}


def rejection(error: Invalid) -> Response:
    return Response({"code": "rejected", "detail": error.detail, "fields": error.fields}, 422)


class Wiring(View):
    @operation("get_wiring", TAG, shapes.TissueGraph, query=shapes.Scoped)
    def get(self, request: Request, id: UUID) -> Response:
        """A tissue's nodes and edges, with all of its mutations."""
        organism = organism_for(self.user, id)
        return Response(stored.locate(organism, self.query(shapes.Scoped).scope or "").graph.public())


class Mutations(View):
    @operation("list_mutations", TAG, lists=shapes.Mutation, query=shapes.Order)
    def get(self, request: Request, id: UUID) -> Response:
        """Who changed what, and why."""
        rows = mutations_of(organism_for(self.user, id))
        self.ordering = ("-number" if self.query(shapes.Order).newest else "number",)
        return self.page(rows, shapes.mutation_json)

    @operation("mutate", TAG, shapes.Mutation, status=201, body=shapes.NewMutation, also=REJECTED)
    def post(self, request: Request, id: UUID) -> Response:
        """Applies the whole diff, or none of it."""
        organism, given = organism_for(self.user, id, Need.PROMPT), self.body(shapes.NewMutation)
        try:
            mutation = actions.mutate(self.user, organism, given.diff, given.scope or "", given.reason)
        except Invalid as error:
            return rejection(error)
        return Response(shapes.mutation_json(mutation), 201)


class Preview(View):
    @operation("preview_mutation", TAG, shapes.Comparison, body=shapes.NewMutation, also=REJECTED)
    def post(self, request: Request, id: UUID) -> Response:
        """Checks a diff and shows the graph before and after. It changes nothing."""
        organism, given = organism_for(self.user, id), self.body(shapes.NewMutation)
        try:
            plan = mutations.plan(organism, given.scope or "", given.diff)
        except Invalid as error:
            return rejection(error)
        change, before = plan.change.dump(), plan.place.graph
        graphs = {"before": before.public(), "after": before.after(plan.change).public()}
        return Response({"summary": summary(change), "change": change, **graphs})


class OneMutation(View):
    @operation("get_mutation", TAG, shapes.ComparedMutation)
    def get(self, request: Request, id: UUID, number: int) -> Response:
        """With the graph before and after it."""
        row = mutation_for(organism_for(self.user, id), number)
        before, after = (stored.graph_of(id, row.instance, row.base, until).public() for until in (number - 1, number))
        return Response(shapes.mutation_json(row) | {"before": before, "after": after})


class Revert(View):
    @operation("revert_mutation", TAG, shapes.Mutation, status=201, body=shapes.Reasoned, also=REJECTED)
    def post(self, request: Request, id: UUID, number: int) -> Response:
        """Undoes it with a new mutation."""
        organism, given = organism_for(self.user, id, Need.PROMPT), self.body(shapes.Reasoned)
        try:
            return Response(shapes.mutation_json(actions.revert(self.user, organism, number, given.reason)), 201)
        except Invalid as error:
            return rejection(error)


class Builder(View):
    @operation("ask_builder", TAG, Prompt, status=202, body=shapes.BuilderRequest)
    def post(self, request: Request, id: UUID) -> Response:
        """A prompt in which the builder turns plain words into a mutation, for you to approve."""
        organism, given = organism_for(self.user, id, Need.PROMPT), self.body(shapes.BuilderRequest)
        prompt = actions.ask_builder(self.user, organism, given.text, given.scope or "", given.model)
        return Response(prompt_json(prompt), 202)


class DeadLetters(View):
    @operation("list_dead_letters", TAG, lists=shapes.DeadLetter, query=shapes.Order)
    def get(self, request: Request, id: UUID) -> Response:
        """The signals that reached no end."""
        rows = letters_of(organism_for(self.user, id))
        self.ordering = ("-id" if self.query(shapes.Order).newest else "id",)
        return self.page(rows, shapes.letter_json)


class Resend(View):
    @operation("resend_dead_letter", TAG, Prompt, status=202)
    def post(self, request: Request, id: UUID, letter: int) -> Response:
        """A prompt that takes the signal up where it died."""
        return Response(prompt_json(actions.resend(self.user, organism_for(self.user, id, Need.PROMPT), letter)), 202)


class Trace(View):
    ordering = ("seq",)

    @operation("list_hops", TAG, lists=shapes.Hop)
    def get(self, request: Request, id: UUID) -> Response:
        """Every hop and dead letter of a prompt, with long values cut. Follow `cause` to trace one signal."""
        prompt = prompt_for(self.user, id)
        events = Event.objects.filter(organism_id=prompt.organism_id, seq__gt=prompt.seq, prompt=id)
        return self.page(events.filter(type__in=("signal", "dead_letter"), data__has_key="wire"), shapes.hop_json)
