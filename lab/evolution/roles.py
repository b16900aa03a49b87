"""The `evolution` phenotype: reflexes write, score and compare the ideas."""

import random
import re
from dataclasses import fields
from typing import Annotated, Any
from zlib import crc32

from pydantic import Field, TypeAdapter, ValidationError

from accounts.errors import Invalid, Refusal
from cells.scripts import Script, native
from lab.evolution.engine import Breeder, Evolution, Rules
from lab.evolution.ideas import Idea, Verdict
from organisms.log import Json

Weight = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Criterion = Annotated[str, Field(min_length=1, max_length=200)]
CRITERIA: TypeAdapter[dict[str, float]] = TypeAdapter(Annotated[dict[Criterion, Weight], Field(max_length=20)])
RULES = TypeAdapter(Rules)
OWN_TAG = re.compile(r"<(\w{0,20}(?:idea|prompt)\w{0,20})>")

# Calls that run side by side cannot see each other, so each is pointed another way.
ANGLES = (
    "the simplest thing that could work",
    "a method borrowed from an unrelated field",
    "removing the cause and not the symptom",
    "changing what people have reason to do",
    "a new use for something that is already there",
    "dropping an assumption that everyone makes",
    "what could be done with almost no money",
    "what recent technology has made possible",
    "how nature deals with the like",
    "turning the problem into an asset",
    "many small parts in place of one large one",
    "what would still work in fifty years",
)
CHANGES = (
    "mend its worst weakness",
    "keep its aim and replace its mechanism",
    "make it simpler and cheaper",
    "make it bolder",
    "make it specific: who does what, and with what",
)
BOUT = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "winner": {"type": "string", "enum": ["A", "B"]}},
    "required": ["reason", "winner"],
    "additionalProperties": False,
}


def tagged(**parts: str) -> str:
    return "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in parts.items() if text)


def written(reply: object) -> str:
    """Models copy the brief's habit of tags, or put the whole of what they write in quotes or a fence."""
    if not isinstance(reply, str):
        raise Refusal("A role that writes must give text. Take the output schema out of its phenotype.")
    text = reply.strip()
    if tag := OWN_TAG.match(text):
        text = text[tag.end() :].removesuffix(f"</{tag[1]}>").strip()
    if text.startswith("```") and text.endswith("```") and text.count("```") == 2 and "\n" in text:
        return text.partition("\n")[2][:-3]
    return text[1:-1] if text.count('"') == 2 and text[0] == text[-1] == '"' else text


class OnScript(Breeder):
    """What every breeder does with its cell. Each call has a key, since the order of calls differs in a replay."""

    def __init__(self, script: Script) -> None:
        self.script, self.params = script, script.params
        self.leader: Idea | None = None
        own_seed = crc32(f"{script.cell.run.id} {script.cell.number} {script.text}".encode())
        given = {"seed": own_seed} | {
            field.name: self.params[field.name] for field in fields(Rules) if field.name in self.params
        }
        try:
            self.rules = RULES.validate_python(given)
        except ValidationError as error:
            raise Invalid.of(error, "params") from None

    async def evolve(self, founders: int) -> Idea:
        start = {"problem": self.script.text, "params": self.params | {"seed": self.rules.seed}}
        self.record("started", "evolution_started", start)
        return await Evolution(self.rules, self).run(founders)

    def record(self, key: str, type: str, data: Json) -> None:
        self.script.record(key, type, data)
        if type == "generation_ended":
            done, planned = data["generation"], self.rules.generations
            self.script.progress(100 * done / planned, f"Generation {done} of {planned}: best {data['best']:.2f}")

    def leads(self, idea: Idea) -> None:
        self.leader = idea
        self.script.draft(self.presented(idea, "The best idea so far"))

    def presented(self, idea: Idea, title: str) -> str:
        if not idea.verdict:
            return f"{idea.text}\n\n*No idea has been scored yet; this is the first that was written.*"
        scores = ", ".join(f"{name} {score:.2f}" for name, score in idea.verdict.scores.items())
        return f"{idea.text}\n\n*{title}. Generation {idea.generation}, score {idea.score:.2f} ({scores}).*"


class Roles(OnScript):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        try:
            self.weights = CRITERIA.validate_python(self.params.get("criteria"))
        except ValidationError as error:
            raise Invalid.of(error, "params", "criteria") from None
        if not any(self.weights.values()):
            raise Invalid.field("params.criteria", 'Give one a weight above 0, as in {"impact": 1}.')
        total = sum(self.weights.values())
        self.criteria = "\n".join(f"{name} ({weight / total:.0%})" for name, weight in self.weights.items())
        self.angles = random.Random(self.rules.seed).sample(ANGLES, len(ANGLES))
        scores = {name: {"type": "number", "minimum": 0, "maximum": 1} for name in self.weights}
        self.scoresheet = _closed({"criticism": {"type": "string"}, "scores": _closed(scores)})

    async def _ask(self, role: str, key: str, order: str, schema: Json | None = None, **parts: str) -> Any:
        brief = tagged(problem=self.script.text, criteria=self.criteria, **parts)
        model = self.params.get("judge_model" if role == "referee" else f"{role}_model")
        reply = await self.script.think(f"{brief}\n\n{order}", schema, f"idea_{role}", model, key=key)
        return reply if schema else written(reply)

    async def write(self, idea: Idea) -> str:
        key = f"write {idea.id}"
        match idea.parents:
            case [parent]:
                order = f"Write the improved idea. Answer the criticism, and {CHANGES[idea.id % len(CHANGES)]}."
                return await self._ask("mutator", key, order, idea=parent.text, criticism=parent.criticism)
            case [one, other]:
                parts = {"idea_a": one.text, "criticism_a": one.criticism}
                parts |= {"idea_b": other.text, "criticism_b": other.criticism}
                return await self._ask("crossbreeder", key, "Write the joined idea.", None, **parts)
        round, place = divmod(idea.id - 1, len(ANGLES))
        angles = dict.fromkeys([self.angles[place], self.angles[(place + round) % len(ANGLES)]])
        return await self._ask("generator", key, f"Write one idea. Start from {', and from '.join(angles)}.")

    async def judge(self, idea: Idea) -> Verdict:
        order = "Criticise the idea, then score it from 0 to 1 on each criterion."
        sheet = await self._ask("judge", f"judge {idea.digest}", order, self.scoresheet, idea=idea.text)
        scores = {name: float(sheet["scores"][name]) for name in self.weights}
        score = sum(scores[name] * weight for name, weight in self.weights.items()) / sum(self.weights.values())
        return Verdict(round(score, 6), scores, sheet["criticism"])

    async def prefer(self, first: Idea, second: Idea) -> tuple[Idea, str]:
        key, order = f"bout {first.id} {second.id}", "Which idea is better, A or B?"
        bout = await self._ask("referee", key, order, BOUT, idea_a=first.text, idea_b=second.text)
        return first if bout["winner"] == "A" else second, bout["reason"]


def _closed(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@native("evolution")
async def evolution(script: Script) -> None:
    roles = Roles(script)
    champion = await roles.evolve(roles.rules.population)
    upset = roles.leader and roles.leader.score > champion.score
    title = "The champion, which beat a higher score in the final" if upset else "The champion"
    script.emit(roles.presented(champion, title), score=champion.score)
