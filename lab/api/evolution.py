from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from lab.api.files import attachment
from lab.evolution.markdown import as_markdown
from lab.evolution.report import EvolutionStart, Report, evolution_of, starts_in
from organisms.access import organism_for, prompt_for
from organisms.api.base import Input, View, operation


class WhichEvolution(Input):
    number: int = Field(1, description="If the prompt had several.")


class EvolutionSince(WhichEvolution):
    after: int = Field(0, description="Leaves out the ideas, edges and log that are unchanged since this `seq`.")


class Evolutions(View):
    ordering = ("seq",)

    @operation("list_evolutions", "lab", lists=EvolutionStart)
    def get(self, request: Request, id: UUID) -> Response:
        """Where evolutions ran in this organism. Those of one prompt are numbered from 1, in this order."""
        return self.page(
            starts_in(organism_for(self.user, id)), lambda row: EvolutionStart(**row).model_dump(mode="json")
        )


class Evolution(View):
    @operation("read_evolution", "lab", Report, query=EvolutionSince)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Every idea, edge, score and parameter so far."""
        prompt, query = prompt_for(self.user, id), self.query(EvolutionSince)
        report = evolution_of(prompt, query.number).since(query.after)
        return HttpResponse(report.model_dump_json(), "application/json")


class Document(View):
    @operation("read_evolution_report", "lab", str, status=(200, "text/markdown"), query=WhichEvolution)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """As Markdown: problem, summary, champion, operators, top five and log."""
        report = evolution_of(prompt_for(self.user, id), self.query(WhichEvolution).number)
        return attachment(as_markdown(report), "text/markdown", "evolution.md")
