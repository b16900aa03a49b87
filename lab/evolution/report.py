"""An evolution as its events tell it. They are all that it stores, so it is exported and forked with its organism."""

from collections.abc import Callable
from datetime import datetime
from statistics import fmean
from typing import Any, Literal, get_args
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel, Field, ValidationError

from accounts.errors import NotFound
from lab.evolution.ideas import Operator
from organisms.log import Json, iso
from organisms.models import UNFINISHED, Event, Organism, Prompt

Status = Literal["judging", "unscored", "alive", "culled", "crowded", "duplicate", "champion"]
Ending = Literal["generations", "plateau", "limit", "stopped"]
ENDINGS = {"generations": "", "plateau": " The scores had stopped rising.", "limit": " The money had run out."}


class Idea(BaseModel):
    id: int
    text: str
    generation: int = Field(description="The founders are 1.")
    operator: Operator
    parents: list[int]
    score: float | None = Field(None, description="The weighted mean of `scores`; null unless a judge gave them.")
    scores: dict[str, float] = {}
    criticism: str = Field("", description="The judge's, or why there is no score.")
    status: Status = Field("judging", description="`crowded`: it lost its place to a better idea much like it.")
    duplicate_of: int | None = None
    seq: int = Field(description="The last event that changed it.")


class Generation(BaseModel):
    generation: int
    best: float
    mean: float
    worst: float
    size: int


class IdeaEdge(BaseModel):
    parent: int
    child: int


class Bout(BaseModel):
    first: int
    second: int
    winner: int | None
    reason: str


class OperatorSummary(BaseModel):
    operator: Operator
    count: int = Field(description="Ideas that it wrote.")
    failed: int = Field(description="Attempts that gave no text or no score.")
    mean: float | None
    best: float | None
    improved: int = Field(description="Ideas that scored above all their parents.")


class LogLine(BaseModel):
    seq: int
    at: datetime
    idea: int | None
    text: str


class EvolutionStart(BaseModel):
    seq: int
    prompt: UUID | None
    cell: int | None


class Report(BaseModel):
    number: int = Field(description="Among its prompt's evolutions, from 1.")
    cell: int
    seq: int = Field(description="Its newest event.")
    problem: str
    params: Json
    ending: Ending | None = Field(None, description="Null while it runs; `stopped` by a limit, a person or an error.")
    champion: Idea | None = Field(None, description="Until one is crowned, the best so far.")
    ideas: list[Idea] = []
    edges: list[IdeaEdge] = []
    generations: list[Generation] = []
    operators: list[OperatorSummary] = []
    bouts: list[Bout] = []
    log: list[LogLine] = []

    def leaders(self) -> list[Idea]:
        scored = [idea for idea in self.ideas if idea.score is not None and idea.status != "duplicate"]
        return sorted(scored, key=lambda idea: (idea.status != "champion", -(idea.score or 0), idea.id))

    def since(self, seq: int) -> Report:
        """Without the ideas, edges and lines of the log that a reader had at that event."""
        ideas = [idea for idea in self.ideas if idea.seq > seq]
        log = [line for line in self.log if line.seq > seq]
        return self.model_copy(update={"ideas": ideas, "edges": _edges(ideas), "log": log})


def _edges(ideas: list[Idea]) -> list[IdeaEdge]:
    return [IdeaEdge(parent=parent, child=idea.id) for idea in ideas for parent in idea.parents]


class Reader:
    """Each method takes in one type of event, and says what happened."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.ideas: dict[int, Idea] = {}
        self.living: set[int] = set()
        self.failures: list[str] = []

    def _set(self, id: int, status: Status) -> Idea:
        idea = self.ideas[id]
        idea.status, idea.seq = status, self.report.seq
        return idea

    def idea_born(self, data: Json) -> str:
        idea = Idea(id=data["idea"], seq=self.report.seq, **data)
        self.ideas[idea.id] = idea
        origin = " and ".join(f"#{parent}" for parent in idea.parents)
        return f"#{idea.id} was bred by {idea.operator} of {origin}." if origin else f"#{idea.id} was seeded."

    def idea_scored(self, data: Json) -> str:
        idea = self._set(data["idea"], "alive")
        idea.score, idea.criticism = float(data["score"]), str(data["criticism"])
        idea.scores = {name: float(score) for name, score in data["scores"].items()}
        self.living.add(idea.id)
        return f"#{idea.id} scored {idea.score:.2f}."

    def idea_failed(self, data: Json) -> str:
        self.failures.append(data["operator"])
        if data["idea"] not in self.ideas:
            return f"A {data['operator']} failed. {data['detail']}"
        self._set(data["idea"], "unscored").criticism = str(data["detail"])
        return f"#{data['idea']} could not be scored. {data['detail']}"

    def generation_ended(self, data: Json) -> str:
        summary = Generation(**data)
        self.report.generations.append(summary)
        survivors, crowded, firsts = set(data["survivors"]), set(data["crowded"]), dict(data["duplicates"])
        for id in self.living - survivors:
            idea = self._set(id, "duplicate" if id in firsts else "crowded" if id in crowded else "culled")
            idea.duplicate_of = firsts.get(id)
        self.living = survivors
        figures = f"best {summary.best:.2f}, mean {summary.mean:.2f}"
        return f"Generation {summary.generation} ended: {figures}. {len(survivors)} of {summary.size} survived."

    def finalists_met(self, data: Json) -> str:
        self.report.bouts.append(bout := Bout(**data))
        outcome = f"#{bout.winner} won" if bout.winner else "no result"
        return f"Final, #{bout.first} against #{bout.second}: {outcome}. {bout.reason}"

    def evolution_crowned(self, data: Json) -> str:
        remark = ENDINGS[data["ending"]]
        self.report.champion, self.report.ending = self._set(data["idea"], "champion"), data["ending"]
        return f"#{data['idea']} was crowned.{remark}"

    def stop(self) -> None:
        if not self.report.ending:
            self.report.ending = "stopped"
            for idea in self.ideas.values():
                if idea.status == "judging":
                    self._set(idea.id, "unscored")

    def finish(self) -> Report:
        report = self.report
        report.ideas = [self.ideas[id] for id in sorted(self.ideas)]
        report.edges = _edges(report.ideas)
        report.champion = report.champion or next(iter(report.leaders()), None)
        report.operators = [self._summary(operator) for operator in get_args(Operator)]
        return report

    def _summary(self, operator: Operator) -> OperatorSummary:
        written = [idea for idea in self.ideas.values() if idea.operator == operator]
        scores = {idea.id: idea.score for idea in written if idea.score is not None}
        parents = {id: [self.ideas[p].score or 0 for p in self.ideas[id].parents if p in self.ideas] for id in scores}
        return OperatorSummary(
            operator=operator,
            count=len(written),
            failed=self.failures.count(operator),
            mean=round(fmean(scores.values()), 6) if scores else None,
            best=max(scores.values(), default=None),
            improved=sum(score > max(parents[id], default=1) for id, score in scores.items()),
        )


STEPS: dict[str, Callable[[Reader, Json], str]] = {
    step.__name__: step
    for step in (
        Reader.idea_born,
        Reader.idea_scored,
        Reader.idea_failed,
        Reader.generation_ended,
        Reader.finalists_met,
        Reader.evolution_crowned,
    )
}
STOPS = ("cell_death", "prompt_finished")


def evolutions_of(prompt: Prompt) -> list[Report]:
    events = Event.objects.filter(
        organism_id=prompt.organism_id,
        seq__gt=prompt.seq,
        prompt=prompt.pk,
        type__in=["evolution_started", *STEPS, *STOPS],
    )
    readers: list[Reader] = []
    by_cell: dict[int | None, Reader] = {}
    for seq, at, type, cell, data in events.order_by("seq").values_list("seq", "at", "type", "cell", "data"):
        try:
            if type == "evolution_started":
                readers.append(Reader(Report(number=len(readers) + 1, cell=cell, seq=seq, **data)))
                by_cell[cell] = readers[-1]
            elif type in STOPS:
                for stopped in [
                    each for each in readers if cell in (None, each.report.cell) and not each.report.ending
                ]:
                    stopped.report.seq = seq
                    stopped.stop()
            elif reader := by_cell.get(cell):
                reader.report.seq = seq
                line = LogLine(seq=seq, at=iso(at), idea=data.get("idea"), text=STEPS[type](reader, data))
                reader.report.log.append(line)
        except ValidationError, KeyError, TypeError, ValueError, AttributeError:
            continue  # an imported log can hold anything
    for reader in readers if prompt.status not in UNFINISHED else ():
        reader.stop()
    return [reader.finish() for reader in readers]


def starts_in(organism: Organism) -> QuerySet[Event, Any]:
    return Event.objects.of_type("evolution_started").filter(organism=organism).values(*EvolutionStart.model_fields)


def evolution_of(prompt: Prompt, number: int) -> Report:
    reports = evolutions_of(prompt)
    if not 1 <= number <= len(reports):
        raise NotFound
    return reports[number - 1]
