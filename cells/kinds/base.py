"""What every kind of cell has in common."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from accounts.errors import Refusal
from cells.kinds import KINDS
from cells.life import answers, calls, closing, lineage, prompts, signals
from cells.life.budget import LimitReachedError
from cells.life.cell import ACTIVE, DEAD, IDLE, WAITING, Answer, Ask, Cell
from cells.life.outfit import equip, outfit_of
from cells.llm.errors import ModelError
from genome.library import Found
from genome.registry import register_kind
from genome.schema import Blueprint
from organisms.log import Json
from organisms.models import Status

if TYPE_CHECKING:
    from genome.registry import UsesModel

logger = logging.getLogger(__name__)


class Kind:
    """Holds no state. All that a cell is doing is in the cell, so `step` also resumes it after a crash."""

    burns_energy: ClassVar[bool] = False
    has_context: ClassVar[bool] = False
    """Its transcript is a conversation that a model reads."""
    hides_children: ClassVar[bool] = False

    @classmethod
    def register(
        cls, name: str, check: Callable[[Blueprint], None] | None = None, *, uses_model: UsesModel = True
    ) -> None:
        KINDS[name] = cls()
        register_kind(name, check, uses_model=uses_model)

    def can_step(self, cell: Cell) -> bool:
        raise NotImplementedError

    async def step(self, cell: Cell) -> None:
        raise NotImplementedError

    def has_work(self, cell: Cell) -> bool:
        if cell.run.closing:
            return cell.parent is None
        return cell.answer is not None or self.can_step(cell)

    async def run(self, cell: Cell) -> None:
        try:
            await self._run_steps(cell)
        except Exception as error:  # failing the cell failed too, so the organism's state cannot be trusted
            cell.organism.pending.lose(error)

    async def _run_steps(self, cell: Cell) -> None:
        task = asyncio.current_task()
        try:
            if "node" in cell.notes and (tissue := cell.organism.cells.get(cell.parent or 0)):
                await tissue.kind.prepare(tissue)
            while cell.task is task and self.has_work(cell):
                cell.become(ACTIVE)
                if cell.answer:
                    await answers.deliver(cell, cell.answer)
                elif cell.run.closing:
                    answers.give(cell, Answer(await self.closing_answer(cell)))
                elif outfit_of(cell).missing:
                    await equip(cell)
                else:
                    await self.step(cell)
        except Exception as error:
            if cell.task is task:
                self._stop(cell, error)
        if cell.task is task:
            cell.task = None
            if cell.state == ACTIVE:
                cell.become(WAITING if cell.expects else IDLE)
            cell.stir()

    def _stop(self, cell: Cell, error: Exception) -> None:
        if isinstance(error, LimitReachedError):
            prompts.close(cell.organism, error.reason)
        elif isinstance(error, Refusal | ModelError):
            self.fail(cell, error.detail, error.code if isinstance(error, Refusal) else "model_error")
        else:
            logger.error("%s failed", cell, exc_info=error)
            self.fail(cell, f"An internal error ({type(error).__name__}) is in the server's log.", "internal_error")

    def fail(self, cell: Cell, detail: str, code: str = "failed") -> None:
        """Ends the cell or, for a node of a tissue, only its work on this signal. Edges can route on `code`."""
        if cell.parent is None:
            prompts.finish(cell.organism, Status.FAILED, error=detail)
        elif cell.state != DEAD and answers.is_node(cell):
            answers.give_up(cell, detail, code)
        elif cell.state != DEAD:
            lineage.kill(cell, "error", detail)

    def stalled(self, cell: Cell) -> None:
        """Nothing runs anywhere, and this is the deepest cell that waits."""
        self.fail(cell, "It waited, and nothing was left that could answer.", "stalled")

    async def closing_answer(self, root: Cell) -> str:
        return await closing.listing(root)

    def work_so_far(self, cell: Cell) -> list[str]:
        """What would be lost if it were stopped now."""
        return signals.answers_had(cell)

    def tidy(self, cell: Cell, why: str) -> None:
        """At its death or the end of a prompt: leaves no call without a result, and no signal unstored."""
        calls.close_all(cell, why)
        while cell.inbox:
            signals.take(cell)

    def renew(self, cell: Cell, gene: Found) -> None:
        """Takes up another version of its phenotype."""
        cell.organism.record_gene(gene)
        cell.gene, cell.blueprint = gene, gene.blueprint

    def keeps(self, cell: Cell, child: Cell) -> bool:
        """Whether the child lives for as long as the cell does."""
        return False

    async def prepare(self, cell: Cell) -> None:
        """Reads whatever its nodes need of it before they work."""

    def receive(self, cell: Cell, ask: Ask, text: str, data: Json) -> None:
        """A node has finished with a signal that this cell routed to it."""

    def member(self, cell: Cell, name: str) -> tuple[Cell, Json]:
        """The child of this name, with its params, for a sibling that sends it a message."""
        raise Refusal("Only a node of a tissue can address node.NAME.")

    def poke(self, cell: Cell) -> None:
        """A signal or a result came while the cell was running."""

    def died(self, cell: Cell) -> None:
        pass
