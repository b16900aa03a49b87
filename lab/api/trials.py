from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from lab import actions
from lab.access import trial_for, trials_for
from lab.api.files import attachment
from lab.improvement.plan import NewImprovement, plan_improvement
from lab.trials import shapes
from lab.trials.plan import NewTrial, Plan, plan_trial
from lab.trials.report import plan_shape, report_of, run_shape, runs_of, summary_of
from lab.trials.spreadsheet import as_csv
from lab.trials.task_files import MOST_BYTES
from organisms.api.base import Input, View, operation

PLANNED = {200: shapes.TrialPlan}


class Rehearsal(Input):
    dry_run: bool = Field(False, description="Gives the plan and its limits, and starts nothing.")


class Raise(Input):
    max_cost_usd: float | None = Field(None, description="A higher total limit.")


class TrialView(View):
    max_body = 2 * MOST_BYTES

    def report(self, id: UUID, status: int = 200) -> Response:
        return Response(report_of(trial_for(self.user, id)).model_dump(mode="json"), status)

    def start(self, plan: Plan) -> Response:
        if self.query(Rehearsal).dry_run:
            return Response(plan_shape(plan).model_dump(mode="json"))
        return self.report(actions.start_trial(plan).pk, 201)


class Trials(TrialView):
    ordering = ("-created_at",)

    @operation("list_trials", "lab", lists=shapes.TrialSummary)
    def get(self, request: Request) -> Response:
        """Your trials and improvements, the newest first."""
        return self.page(trials_for(self.user), lambda trial: summary_of(trial).model_dump(mode="json"))

    @operation("start_trial", "lab", shapes.TrialReport, status=201, body=NewTrial, query=Rehearsal, also=PLANNED)
    def post(self, request: Request) -> Response:
        """Runs tasks over variants under one spending limit, with your own models and keys."""
        return self.start(plan_trial(self.user, self.body(NewTrial)))


class Improvements(TrialView):
    @operation("improve", "lab", shapes.TrialReport, status=201, body=NewImprovement, query=Rehearsal, also=PLANNED)
    def post(self, request: Request) -> Response:
        """Evolves a phenotype's system prompt. The result is a trial, with a proposal to accept or discard."""
        return self.start(plan_improvement(self.user, self.body(NewImprovement)))


class OneTrial(TrialView):
    @operation("read_trial", "lab", shapes.TrialReport)
    def get(self, request: Request, id: UUID) -> Response:
        """Its results so far."""
        return self.report(id)

    @operation("delete_trial", "lab", status=204)
    def delete(self, request: Request, id: UUID) -> Response:
        """With the organisms of its runs. It must have ended."""
        actions.delete_trial(self.user, trial_for(self.user, id))
        return Response(status=204)


class Runs(View):
    ordering = ("id",)

    @operation("list_trial_runs", "lab", lists=shapes.TrialRun)
    def get(self, request: Request, id: UUID) -> Response:
        """In the order in which they start."""
        return self.page(runs_of(trial_for(self.user, id)), lambda run: run_shape(run).model_dump(mode="json"))


class Spreadsheet(View):
    @operation("export_trial", "lab", str, status=(200, "text/csv"))
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """A line of CSV for each run."""
        return attachment(as_csv(trial_for(self.user, id)), "text/csv", "trial.csv")


class Cancel(TrialView):
    @operation("cancel_trial", "lab", shapes.TrialReport, status=202)
    def post(self, request: Request, id: UUID) -> Response:
        """Stops its runs, and keeps the scores so far."""
        actions.cancel_trial(self.user, trial_for(self.user, id))
        return self.report(id, 202)


class Resume(TrialView):
    @operation("resume_trial", "lab", shapes.TrialReport, status=202, body=Raise)
    def post(self, request: Request, id: UUID) -> Response:
        """Resumes its paused runs, and makes those that were skipped."""
        actions.resume_trial(self.user, trial_for(self.user, id), self.body(Raise).max_cost_usd)
        return self.report(id, 202)


class Accept(TrialView):
    @operation("accept_proposal", "lab", shapes.TrialReport)
    def post(self, request: Request, id: UUID) -> Response:
        """Saves the proposed system prompt as the phenotype's next version."""
        actions.accept_proposal(self.user, trial_for(self.user, id))
        return self.report(id)


class Discard(TrialView):
    @operation("discard_proposal", "lab", shapes.TrialReport)
    def post(self, request: Request, id: UUID) -> Response:
        """Leaves the phenotype as it is."""
        actions.discard_proposal(self.user, trial_for(self.user, id))
        return self.report(id)
