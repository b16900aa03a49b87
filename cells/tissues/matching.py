"""Which edges take a signal. Evaluation changes no state, so it can be interrupted and repeated."""

from functools import partial
from typing import NamedTuple

from pydantic_core import PydanticSerializationError, from_json, to_json

from cells.life.cpu_work import run_in_thread
from cells.life.run import Run
from genome.conditions import ExpressionError, compiled
from genome.parts import Edge, Modifier
from organisms.log import Json

MAX_CONTEXT_BYTES = 1_000_000
MAX_INLINE_EDGES = 16


class Match(NamedTuple):
    """An edge that takes the signal, with the context after its modifier or the error of its expressions."""

    edge: Edge
    context: Json
    error: str = ""


def match_inline(edges: list[Edge], names: Json) -> list[Match] | None:
    """The matches among `edges`, or None if evaluating them on `names` could hold the event loop."""
    if len(edges) > MAX_INLINE_EDGES or not all(_is_cheap(edge, names) for edge in edges):
        return None
    matches = [match for edge in edges if not edge.default and (match := _match_edge(edge, names))]
    return matches or [match for edge in edges if edge.default and (match := _match_edge(edge, names))]


async def match_cooperatively(run: Run, edges: list[Edge], names: Json) -> list[Match]:
    """Like `match_inline`, for any input: it yields between edges, and evaluates expensive ones in a thread."""
    matches: list[Match] = []
    for edge in sorted(edges, key=lambda edge: edge.default):
        if edge.default and matches and not matches[0].edge.default:
            break
        await run.time_slice.yield_if_exhausted()
        if _is_cheap(edge, names):
            match = _match_edge(edge, names)
        else:
            # CEL has no deadline, so it must not delay the bounded checks of the payer's model replies.
            match = await run_in_thread(("cel", run.prompt.payer_id), partial(_match_edge, edge, names))
        if match:
            matches.append(match)
    return matches


def _is_cheap(edge: Edge, names: Json) -> bool:
    sources = [edge.condition] if edge.condition else []
    if edge.modifier:
        sources += edge.modifier.set_context.values()
    try:
        return len(sources) <= MAX_INLINE_EDGES and all(compiled(source).is_cheap(names) for source in sources)
    except ExpressionError:
        return True


def _match_edge(edge: Edge, names: Json) -> Match | None:
    try:
        if edge.condition and not compiled(edge.condition).holds(names):
            return None
        return Match(edge, _apply_modifier(edge.modifier, names) if edge.modifier else names["context"])
    except ExpressionError as error:
        return Match(edge, names["context"], str(error))


def _apply_modifier(modifier: Modifier, names: Json) -> Json:
    context = {name: value for name, value in names["context"].items() if name not in modifier.remove_context}
    for name, source in modifier.set_context.items():
        try:
            encoded = to_json(compiled(source).value(names), inf_nan_mode="null")
        except PydanticSerializationError:
            raise ExpressionError(f"{name} must be text, a number, true, false, a list or a map.") from None
        context[name] = from_json(encoded)
        if len(to_json(context)) > MAX_CONTEXT_BYTES:
            raise ExpressionError(f"A context holds at most {MAX_CONTEXT_BYTES:,} bytes.")
    return context
