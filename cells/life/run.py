"""A prompt in progress: its status, what it has used, and the gate that pauses it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from cells.life.budget import Amount, Budget, Claim
from cells.life.cpu_work import TimeSlice
from cells.life.lines import Lines
from cells.life.outfit import Outfit
from cells.llm.messages import Usage
from cells.store.journal import stamp
from cells.store.pending import PROMPT_FIELDS, PROMPTS, Pending
from cells.store.statements import Write
from organisms.log import Json
from organisms.models import USAGE_FIELDS, Prompt, Status
from organisms.settings import Settings

FIRST_RETRY_SECONDS = 10
LAST_RETRY_SECONDS = 600
PROGRESS_FIELDS = ("steps", "out_of_steps", "born", "seconds", "closing", "retry_at", "outages", "requests")
LINES_FIELDS = ("pinned_models", "default_models")


class Run:
    write: ClassVar[Write] = PROMPTS

    def __init__(self, pending: Pending, prompt: Prompt) -> None:
        self.pending, self.prompt, self.id = pending, prompt, prompt.pk.hex
        self.settings = Settings.model_validate(prompt.settings)
        self.time_slice = TimeSlice()
        self.outfits: dict[tuple[str, bool], Outfit] = {}
        progress = prompt.progress
        self.lines = Lines(progress.get("pinned_models", []), progress.get("default_models", []))
        self.steps: int = progress.get("steps", 0)
        self.out_of_steps: bool = progress.get("out_of_steps", False)
        self.born: int = progress.get("born", 0)
        self.seconds: float = progress.get("seconds", 0)
        self.closing: str = progress.get("closing", "")
        """The limit that was reached, once the root is writing its partial answer."""
        self.retry_at: float | None = progress.get("retry_at")
        self.outages: int = progress.get("outages", 0)
        self.requests: dict[str, Json] = progress.get("requests", {})
        """The questions and approvals that cells wait for, by id."""
        self.waits: dict[str, asyncio.Event] = {}
        self.slow_calls = 0
        self.outside_calls = 0
        self.finished_at: float | None = None
        self.gate = asyncio.Event()
        spent = Amount(prompt.cost_usd + prompt.assumed_cost_usd, *progress.get("spent", (0, 0)))
        self.budget = Budget(self.settings, spent)
        # Calls that were in flight when the last runner died may have been billed.
        if (lost := Amount(*progress.get("reserved", ()))).turns:
            self.budget.spent.add(lost.cost, lost.tokens, lost.turns)
            self._assume(None, lost)

    @property
    def paused(self) -> bool:
        return self.prompt.status == Status.PAUSED

    @property
    def quiet(self) -> bool:
        """Whether stopping its tasks now would lose nothing."""
        return not (self.budget.reserved.turns or self.outside_calls)

    @contextmanager
    def calling(self) -> Iterator[None]:
        self.slow_calls += 1
        try:
            yield
        finally:
            self.slow_calls -= 1

    def emit(self, type: str, data: Json, cell: int | None = None) -> None:
        self.pending.event(type, cell, self.id, data)
        self.pending.touch(self)

    def pause(self, reason: str, detail: str = "", retry_in: float | None = None) -> None:
        """Calls in flight finish, and no new one starts. A person's pause is never lifted by a timer."""
        if self.paused and (reason != "user" or self.prompt.stop_reason == "user"):
            return
        self.prompt.status, self.prompt.stop_reason, self.prompt.error = Status.PAUSED, reason, detail
        self.retry_at = None
        if retry_in is not None:
            patience = min(FIRST_RETRY_SECONDS * 2 ** min(self.outages, 10), LAST_RETRY_SECONDS)
            self.retry_at, self.outages = time.time() + max(retry_in, patience), self.outages + 1
        self.gate.clear()
        self.emit("prompt_paused", {"reason": reason, "detail": detail})

    def go(self, event: str) -> None:
        self.prompt.status, self.prompt.stop_reason, self.prompt.error = Status.RUNNING, "", ""
        self.retry_at = None
        self.gate.set()
        self.emit(event, {})

    def finish(self, status: str, stop_reason: str = "", answer: str = "", error: str = "", **more: object) -> None:
        prompt = self.prompt
        prompt.status, prompt.stop_reason, prompt.answer, prompt.error = status, stop_reason, answer, error
        self.finished_at = time.time()
        usage = {name: getattr(prompt, name) for name in USAGE_FIELDS}
        outcome = {"status": status, "stop_reason": stop_reason or None, "answer": answer, "error": error}
        self.emit("prompt_finished", {**outcome, "usage": usage, **more})

    def take_steps(self, steps: int) -> bool:
        if self.steps + steps > self.settings.max_steps:
            self.out_of_steps = True
            return False
        self.steps += steps
        return True

    def reserve(self, claim: Claim) -> None:
        self.budget.reserve(claim)
        self.pending.touch(self)

    def settle(self, claim: Claim, model: str, usage: Usage | None, cost: float) -> None:
        """Books an answered call. One whose server reports no usage keeps its whole reservation."""
        prompt, self.outages = self.prompt, 0
        tokens = usage.input_tokens + usage.output_tokens if usage else 0
        prompt.turns += 1
        totals = prompt.by_model.setdefault(model, {"turns": 0, "tokens": 0, "cost_usd": 0})
        totals["turns"] += 1
        totals["tokens"] += tokens
        totals["cost_usd"] += cost
        if usage is None:
            return self.give_up(claim)
        prompt.input_tokens += usage.input_tokens
        prompt.output_tokens += usage.output_tokens
        prompt.cost_usd += cost
        self.budget.close(claim, Amount(cost, tokens, 1))
        return self.pending.touch(self)

    def give_up(self, claim: Claim) -> None:
        """Ends a claim that was not settled: free if the call was never sent, and at its worst case if it was."""
        if claim not in self.budget.claims:
            return
        worst = Amount(claim.cost, claim.tokens, 1) if claim.sent else None
        self.budget.close(claim, worst)
        self.pending.touch(self)
        if worst:
            self._assume(claim.cell, worst)

    def give_up_all(self) -> None:
        self.budget.queue.clear()
        for claim in list(self.budget.claims):
            self.give_up(claim)

    def _assume(self, cell: int | None, amount: Amount) -> None:
        self.prompt.assumed_cost_usd += amount.cost
        self.emit("usage_assumed", {"cost_usd": amount.cost, "tokens": amount.tokens, "calls": amount.turns}, cell)

    def row(self) -> Json:
        spent, reserved = self.budget.spent, self.budget.reserved
        progress = {
            "spent": [spent.tokens, spent.turns],
            "reserved": [reserved.cost, reserved.tokens, reserved.turns],
            **{name: value for name in LINES_FIELDS if (value := getattr(self.lines, name))},
            **{name: value for name in PROGRESS_FIELDS if (value := getattr(self, name))},
        }
        row = {name: getattr(self.prompt, name) for name in PROMPT_FIELDS}
        return row | {"id": self.id, "finished_at": stamp(self.finished_at), "progress": progress}
