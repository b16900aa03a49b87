"""A script runs its code once for each signal."""

import re

from pydantic_core import to_json

from accounts.errors import Invalid, Refusal
from cells.kinds.base import Kind
from cells.life import answers, closing, signals
from cells.life.cell import Cell
from cells.life.outfit import outfit_of
from cells.scripts.checks import SCRIPT_NAMES, check_code
from cells.scripts.natives import NAMED, find_native, native_name
from cells.scripts.sandbox import run_script
from cells.scripts.script import Script
from genome import registry
from genome.schema import Blueprint
from genome.values import storable
from organisms.log import Json

EXTERNAL_TOOL = re.compile(r"\b[^\W_]\w*__\w+")
THINKS = re.compile(r"\bthink\(")
SALVAGED_THOUGHTS = 20


class Scripted(Kind):
    def can_step(self, cell: Cell) -> bool:
        return cell.transcript.heard is not None or any(map(_is_work, cell.inbox))

    async def step(self, cell: Cell) -> None:
        transcript = cell.transcript
        if not cell.run.gate.is_set():
            await cell.run.gate.wait()
            return None
        if transcript.heard is None:
            while not _is_work(signals.take(cell)):
                transcript.start_afresh()
        assert transcript.heard
        script = Script(cell, *transcript.heard, scope=str(transcript.first))
        try:
            await self.execute(script)
            state = _state_of(script)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        except Refusal as refusal:
            script.steps.store_failure("failure", "script", refusal, **_printed(script))
            return self.fail(cell, refusal.detail, refusal.code)
        finally:
            script.steps.end()
        return _conclude(script, state)

    async def execute(self, script: Script) -> None:
        cell = script.cell
        if cell.blueprint.params:
            script.params = cell.blueprint.fill_params(script.params)
        if function := find_native(cell.blueprint, invented=cell.invented):
            await function(script)
        else:
            if cell.notes.get("shown") != cell.blueprint.digest:  # so that every view of the transcript has it
                cell.notes["shown"] = cell.blueprint.digest
                script.steps.store("code", "code", cell.blueprint.code)
            await run_script(script, cell.blueprint.code)

    def work_so_far(self, cell: Cell) -> list[str]:
        transcript = cell.transcript
        thoughts = [step.text for step in transcript.steps.values() if step.tool == "think" and not step.failed]
        return transcript.draft or super().work_so_far(cell) or thoughts[-SALVAGED_THOUGHTS:] or _kept(cell)

    def tidy(self, cell: Cell, why: str) -> None:
        run = cell.organism.run
        if run and run.closing and cell.parent is None and cell.transcript.heard:
            cell.notes["so_far"] = [bool(cell.transcript.draft), self.work_so_far(cell)]
        else:
            cell.notes.pop("so_far", None)
        super().tidy(cell, why)
        cell.transcript.start_afresh()

    async def closing_answer(self, root: Cell) -> str:
        drafted, texts = root.notes.get("so_far", (False, []))
        if not drafted:
            return await closing.listing(root)
        return "\n\n".join([*texts, f"This answer is partial: {closing.LIMITS[root.run.closing]}."])


def _is_work(signal: signals.Signal) -> bool:
    """The late reply of a cell that it did not wait for is only noted."""
    return not signal.quiet and signal.topic != signals.REPLY


def _kept(cell: Cell) -> list[str]:
    return cell.notes.get("so_far", (False, []))[1]


def _printed(script: Script) -> Json:
    return {"printed": script.printed} if script.printed else {}


def _state_of(script: Script) -> Json | None:
    if "state" not in vars(script):
        return None
    if not isinstance(script.state, dict):
        raise Refusal("state must stay a dict.", code="invalid")
    return storable(script.state, "state")


def _conclude(script: Script, state: Json | None) -> None:
    """The state, the outputs and the end of this signal's work go into one commit."""
    cell, outputs = script.cell, script.outputs
    if state is not None:
        cell.notes["state"] = state
    if script.ending:
        name, arguments = script.ending
        outputs += [(arguments["text"], {})] if arguments["text"] is not None else []
    said = _printed(script)
    if hops := [hop for _, hop in outputs if hop]:
        said["hop"] = to_json(hops[0] if len(outputs) == 1 else hops).decode()
    text = "\n\n".join([text for text, _ in outputs])
    cell.transcript.store("assistant", text, said)
    cell.transcript.start_afresh()
    if script.ending and script.ending[0] != "reply":
        outfit_of(cell).tools[name].function(cell, text=text if outputs else None, value=arguments["value"])
    else:
        answers.emit(cell, outputs)
        if script.ending and cell.answer:
            cell.answer.value = arguments["value"]


def check(blueprint: Blueprint) -> None:
    if native_name(blueprint):
        return
    try:
        check_code(
            blueprint.code, SCRIPT_NAMES, ("think", "sleep", *registry.TOOLS, *EXTERNAL_TOOL.findall(blueprint.code))
        )
    except Refusal as refusal:
        raise Invalid.field("code", refusal.detail) from None


def uses_model(blueprint: Blueprint) -> bool:
    return bool(NAMED.fullmatch(blueprint.code) or THINKS.search(blueprint.code))


Scripted.register("script", check, uses_model=uses_model)
