"""Replacing a mind's old turns with a summary, so that it can go on in a full context."""

from accounts.errors import Refusal
from cells.life import blackboard, digest
from cells.life.cell import Cell
from cells.life.thinking import BYTES_A_TOKEN, Call, call_model
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Message, Request
from organisms.artifacts import RESULT

SUMMARISE = """\
You are an agent whose memory is full. Write the notes that you will go on from, in place of the history below. \
Keep every finding, decision, figure, artifact slug and cell id that you may need, and say what remains to be done. \
Write only the notes."""
KEPT_SHARE = 0.15
"""The latest turn stays as it is, if it takes no more of the context than this."""
LEAST_GAIN = 0.05


def _size(messages: list[Message]) -> int:
    return sum(map(len, digest.lines(messages)))


def _keeps_last_turn(cell: Cell, context: int) -> bool:
    transcript = cell.transcript
    return transcript.turn_at > 0 and _size(transcript.messages[transcript.turn_at :]) < KEPT_SHARE * context * 3


def is_due(cell: Cell, context: int, likely_tokens: int) -> bool:
    if likely_tokens <= cell.run.settings.compact_at * context or not cell.transcript.turn_at:
        return False
    transcript = cell.transcript
    old = transcript.messages[1 : transcript.turn_at if _keeps_last_turn(cell, context) else None]
    return _size(old) / BYTES_A_TOKEN > LEAST_GAIN * context


async def compact(cell: Cell, context: int, *, overflowed: bool = False) -> None:
    transcript, times = cell.transcript, cell.notes.get("compactions", 0)
    if len(transcript.messages) < 2:
        raise Refusal("The task, with the phenotype's prompt and tools, does not fit in the model's context.")
    keep = not overflowed and _keeps_last_turn(cell, context)
    old = digest.lines(transcript.messages[: transcript.turn_at if keep else None])
    summary, whole = await _summarise(cell, old, context)
    if not whole:
        slug = f"{RESULT}{cell.number}-history-{transcript.count}"
        blackboard.store(cell, slug, "\n\n".join(old))
        summary += f"\n[The history was too long to summarise whole. It is in the artifact {slug}.]"
    penalty = min(cell.run.settings.compaction_penalty * 2 ** min(times, 60), cell.energy)
    cell.energy -= penalty
    cell.notes["compactions"] = times + 1
    cell.notes.pop("measure", None)
    transcript.add_summary(summary, keep)
    cell.emit("compaction", {"penalty": penalty, "energy": cell.energy, "messages": len(old)})


async def _summarise(cell: Cell, old: list[str], context: int) -> tuple[str, bool]:
    """The summary, and whether the model saw all that it stands for."""
    room = context * 5 // 2
    while True:
        request = Request(SUMMARISE, [Message("user", digest.cut(old, room))])
        call = Call(request, cell.blueprint.model, "summary", most_output=max(context // 6, 256))
        try:
            summary = (await call_model(cell, call)).message.text.strip()
        except ModelError as error:
            if error.failure != Failure.OVERFLOW or room < 2000:
                raise
            room = min(room, sum(map(len, old))) // 2
        else:
            if summary:
                return summary, sum(map(len, old)) <= room
            return digest.cut(old, room // 8), False
