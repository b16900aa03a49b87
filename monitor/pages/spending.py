"""What a person has paid for, by day, model and organism."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.models import User
from accounts.pages import SignedIn
from monitor.models import FIGURES, Receipt
from organisms.access import organisms_for
from organisms.models import Prompt

PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days", "365": "Year"}
USUAL_PERIOD = "30"


@dataclass
class Total:
    cost_usd: float = 0
    tokens: int = 0
    turns: int = 0
    prompts: int = 0

    def add(self, cost_usd: float, tokens: int, turns: int) -> None:
        self.cost_usd += cost_usd
        self.tokens += tokens
        self.turns += turns
        self.prompts += 1


class Spending:
    """A prompt counts on the day, in UTC, on which it was sent."""

    def __init__(self, user: User, days: int) -> None:
        first = timezone.now().date() - timedelta(days=days - 1)
        self.total, self.assumed_usd = Total(), 0.0
        self.days: dict[date, Total] = defaultdict(Total, {first + timedelta(days=n): Total() for n in range(days)})
        self.models: dict[str, Total] = defaultdict(Total)
        self.organisms: dict[UUID | None, Total] = defaultdict(Total)
        since = timezone.make_aware(datetime.combine(first, time.min))
        paid = {"payer": user, "created_at__gte": since}
        prompts = Prompt.objects.filter(**paid).values_list("organism_id", *FIGURES, named=True)
        receipts = Receipt.objects.filter(**paid).values_list(*FIGURES, named=True)
        for row in chain(prompts.iterator(), receipts.iterator()):
            organism = self.organisms[getattr(row, "organism_id", None)]
            self.assumed_usd += row.assumed_cost_usd
            for total in (self.total, self.days[row.created_at.date()], organism):
                total.add(row.cost_usd, row.input_tokens + row.output_tokens, row.turns)
            for name, used in row.by_model.items():
                self.models[name].add(used["cost_usd"], used["tokens"], used["turns"])

    def share(self, part: Total, whole: Total) -> float:
        """In per cent: of the money, or of the tokens if everything was free."""
        measure = "cost_usd" if self.total.cost_usd else "tokens"
        return round(100 * getattr(part, measure) / (getattr(whole, measure) or 1), 1)

    def ranked(self, totals: dict[Any, Total]) -> list[dict[str, Any]]:
        rows = [{"key": key, "total": total, "share": self.share(total, self.total)} for key, total in totals.items()]
        return sorted(rows, key=lambda row: (-row["total"].cost_usd, -row["total"].tokens))


@login_required
def spending(request: SignedIn) -> HttpResponse:
    period = request.GET.get("days", "")
    period = period if period in PERIODS else USUAL_PERIOD
    spent = Spending(request.user, int(period))
    names = dict(organisms_for(request.user).filter(prompts__payer=request.user).values_list("id", "name").distinct())
    peak = max(spent.days.values(), key=lambda total: (total.cost_usd, total.tokens))
    context = {
        "periods": PERIODS,
        "period": period,
        "spent": spent,
        "peak": peak,
        "days": [{"key": day, "total": total, "share": spent.share(total, peak)} for day, total in spent.days.items()],
        "models": spent.ranked(spent.models),
        "organisms": [row | {"name": names.get(row["key"])} for row in spent.ranked(spent.organisms)],
    }
    return render(request, "monitor/spending.html", context)
