"""The work that every system does: a root hands out N tasks in one turn; each child stores K notes, then answers."""

from dataclasses import dataclass
from uuid import uuid4

ROOT_PROMPT = "You lead a team. Hand out the work, then sum it up."
CHILD_PROMPT = "You do one part of the work, and keep notes."


@dataclass(frozen=True)
class Case:
    name: str
    children: int
    notes: int
    roots: int = 1
    latency: float = 0

    @property
    def turns(self) -> int:
        return self.roots * (2 + self.children * (self.notes + 1))

    @property
    def answer(self) -> str:
        return f"ALL {self.children} DONE"

    def tasks(self) -> list[str]:
        return [f"ROOT {uuid4().hex[:8]} {self.children} {self.notes} {self.latency}" for _ in range(self.roots)]


CHAIN, FAN, WIDE, MANY = CASES = (
    Case("chain", 1, 50),
    Case("fan", 100, 3),
    Case("wide", 1000, 3),
    Case("many", 4, 3, roots=100),
)
