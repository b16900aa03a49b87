"""A living cell, and what passes between cells."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from cells.kinds import KINDS
from cells.life.transcript import Transcript
from cells.llm.messages import ToolCall
from cells.store.pending import CELLS, POSTED
from cells.store.statements import Write
from genome.library import Found
from organisms.genes import INVENTED
from organisms.log import Json

if TYPE_CHECKING:
    from cells.life.organism import LiveOrganism
    from cells.life.outfit import Outfit
    from cells.life.run import Run

ACTIVE, WAITING, IDLE, HIBERNATING, DEAD = "active", "waiting", "idle", "hibernating", "dead"
AT_WORK = (ACTIVE, WAITING)
Fate = Literal["idle", "hibernate", "die", "starve", "expire", "quarantine"]


@dataclass(slots=True, eq=False)
class Ask:
    """One cell's wait for another. It travels with its signal, and is owed an answer once that has been read."""

    asker: int
    callee: int
    kind: Literal["task", "message", "energy", "route"]
    call_id: str = ""
    """The call that the answer is the result of, if the asker's turn `turn` is still open; else it is a signal."""
    turn: int = -1
    round: int = 0
    """How often the asker had given up its waits before. It no longer awaits an ask of an earlier round."""

    def stored(self) -> list[object]:
        return [self.asker, self.callee, self.kind, self.call_id, self.turn, self.round]


@dataclass(slots=True, eq=False)
class Signal:
    cell: int
    number: int
    topic: str
    text: str
    data: Json
    """Stored with the text in the transcript: `from`, `heading`, `params` and the like."""
    ask: Ask | None = None
    quiet: bool = False
    """It wakes nobody, and is read at the cell's next turn."""
    write: ClassVar[Write] = POSTED

    def row(self) -> Json:
        signal = {"topic": self.topic, "text": self.text, "data": self.data, "quiet": self.quiet}
        return {"number": self.number, "cell": self.cell, "signal": signal | {"ask": self.ask and self.ask.stored()}}


@dataclass(slots=True)
class Answer:
    text: str | None
    value: float = 50
    then: Fate = "idle"


@dataclass(eq=False)
class Cell:
    organism: LiveOrganism
    number: int
    parent: int | None
    generation: int
    gene: Found
    transcript: Transcript
    energy: float = 0
    state: str = ACTIVE
    cause: str = ""
    turns: int = 0
    tokens: int = 0
    cost_usd: float = 0
    model: str = ""
    notes: Json = field(default_factory=dict)
    """Small facts that outlive a crash. Each key belongs to the module that writes it."""
    answer: Answer | None = None
    """Given, and not yet delivered."""
    inbox: deque[Signal] = field(default_factory=deque)
    owed: list[Ask] = field(default_factory=list)

    # Not stored: these follow from the rest.
    awaits: dict[Ask, None] = field(default_factory=dict)
    children: dict[int, Cell] = field(default_factory=dict)
    blocked_calls: set[str] = field(default_factory=set)
    slow_calls: list[ToolCall] = field(default_factory=list)
    outfit: Outfit | None = None
    body: Any = None
    """What its kind keeps in memory for it."""
    woke: Json | None = None
    """For a node of a tissue: the event of its leaving the idle state."""
    untouched: bool = False
    """It was found to be as a prompt's end recorded it, and nothing has changed it since."""
    task: asyncio.Task[None] | None = None
    branches: tuple[set[asyncio.Task[Any]], ...] = ()
    """For each run of code, the calls that it has under way."""
    write: ClassVar[Write] = CELLS

    def __post_init__(self) -> None:
        self.blueprint = self.gene.blueprint
        self.kind = KINDS[self.blueprint.kind]

    def __repr__(self) -> str:
        return f"cell {self.number} ({self.blueprint.name})"

    @property
    def run(self) -> Run:
        assert self.organism.run, "cells only work during a prompt"
        return self.organism.run

    @property
    def invented(self) -> bool:
        return self.gene.origin == INVENTED

    @property
    def expects(self) -> bool:
        """Whether a cell or a person still owes it an answer."""
        return bool(self.awaits or self.notes.get("deferred"))

    @property
    def tokens_on_task(self) -> int:
        return self.tokens - self.notes.setdefault("tokens_before", self.tokens)

    def touch(self) -> None:
        self.untouched = False
        self.organism.pending.touch(self)

    def emit(self, type: str, data: Json) -> None:
        """Records an event of this cell, and the change that it describes."""
        self.organism.emit(type, data, self.number)
        self.touch()

    def become(self, state: str) -> None:
        if state == self.state:
            return
        before, self.state, pending = self.state, state, self.organism.pending
        woke, self.woke = self.woke, None
        if not (woke and state == IDLE and pending.retract(woke)):  # a node's quick work shows as its signals alone
            self.emit("cell_state", {"state": state})
            if before == IDLE and "node" in self.notes:
                self.woke = pending.events[-1]

    def stir(self) -> None:
        """Sets it going if it has anything to do. A cell that has not costs no task."""
        if self.task:
            self.kind.poke(self)
        elif self.state != DEAD and self.organism.working and self.kind.has_work(self):
            self.become(ACTIVE)
            self.task = asyncio.create_task(self.kind.run(self))

    def halt(self) -> None:
        task, self.task = self.task, None
        if task and task is not asyncio.current_task():
            task.cancel()
        for calls in self.branches:  # now, since the sandbox takes a while to stop
            for call in calls:
                call.cancel()

    def row(self) -> Json:
        memory: Json = {"entries": self.transcript.count}
        if self.state != DEAD:
            memory |= {"first": self.transcript.first, "origin": self.gene.origin, "notes": self.notes}
            if not self.transcript.messages and "node" not in self.notes:  # for its judge and its fossil
                memory["tasks"] = self.transcript.tasks
            if self.owed:
                memory["owed"] = [ask.stored() for ask in self.owed]
            if self.answer:
                memory["answer"] = [self.answer.text, self.answer.value, self.answer.then]
        return {
            "number": self.number,
            "parent": self.parent,
            "generation": self.generation,
            "phenotype": self.blueprint.name,
            "gene": self.blueprint.digest,
            "state": self.state,
            "cause": self.cause,
            "energy": self.energy,
            "turns": self.turns,
            "tokens": self.tokens,
            "cost_usd": self.cost_usd,
            "model": self.model,
            "memory": memory,
        }
