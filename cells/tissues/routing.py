"""Moving signals along a tissue's edges, and into and out of its nodes."""

from itertools import accumulate

from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import signals
from cells.life.cell import Ask
from cells.tissues import letters
from cells.tissues.body import BUILDER, UNROUTED, Body
from cells.tissues.matching import Match, match_cooperatively, match_inline
from genome.parts import Edge
from genome.wiring import OUT
from organisms.log import Json

MAX_COPIED_BYTES = 50_000_000
"""For the copies of one signal, and for the copies of one context in a node's outputs."""
MAX_INLINE_CHARACTERS = 1_000_000
MAX_BACKLOG = 1000
"""With more unrouted signals than this, no node gets a new one: nodes can emit faster than edges are evaluated."""
FROM_BUILDER = [Edge.model_validate({"from": BUILDER, "to": OUT})]


def route(body: Body, text: str, wire: Json) -> None:
    """Send a signal on from `wire["from"]`, or queue it for `route_next` if that could hold the event loop."""
    if body.fresh and UNROUTED not in body.queues and not body.cell.run.time_slice.is_exhausted():
        matches = match_inline(_get_exits(body, wire), _build_names(body, text, wire))
        if matches is not None and len(matches) * len(text) <= MAX_INLINE_CHARACTERS:
            return _apply_matches(body, matches, text, wire)
    body.hold(UNROUTED, text, wire)
    return body.cell.stir()


async def route_next(body: Body) -> None:
    """Route the oldest signal in `UNROUTED`. If the graph changes meanwhile, the signal stays queued."""
    signal, graph, run = body.queues[UNROUTED][0], body.graph, body.cell.run
    text, wire = signal.text, signal.data["wire"]
    await run.time_slice.yield_if_exhausted()
    matches = await match_cooperatively(run, _get_exits(body, wire), _build_names(body, text, wire))
    if body.fresh and body.graph is graph:
        _apply_matches(body, matches, *body.release(UNROUTED))
        if UNROUTED not in body.queues:
            resume(body)
        if len(matches) * len(text) > MAX_INLINE_CHARACTERS:  # bounds the size of one commit
            await run.pending.commit()


def _get_exits(body: Body, wire: Json) -> list[Edge]:
    """The edges that could take the signal. If `wire` names a `to`, only those that lead there."""
    edges = FROM_BUILDER if wire["from"] == BUILDER else body.graph.exits.get(wire["from"], [])
    if only := wire.get("to"):
        edges = [edge for edge in edges if edge.to == only] or edges
    if wire.get("crash"):  # an error message must not pass for a node's output
        edges = [edge for edge in edges if "error_code" in edge.condition]
    return edges


def _build_names(body: Body, text: str, wire: Json) -> Json:
    params = body.cell.notes["job"]["params"]
    return {"text": text, "hop": wire["hop"], "context": wire["context"], "ttl": wire["ttl"], "params": params}


def _apply_matches(body: Body, matches: list[Match], text: str, wire: Json) -> None:
    if not matches:
        return _strand(body, text, wire)
    if len(matches) > 1 and _are_copies_too_large(matches, text, wire):
        detail = f"Its copies for {len(matches):,} edges from {wire['from']} exceed {MAX_COPIED_BYTES:,} bytes."
        return letters.bury(body, "too_large", detail, text, wire)
    for match in matches:
        if "spent" in body.cell.notes["job"]:
            return letters.bury(body, "prompt_ended", "The prompt had used its max_steps.", text, wire)
        _follow_edge(body, match, text, wire)
    return None


def _are_copies_too_large(matches: list[Match], text: str, wire: Json) -> bool:
    size = len(text) + len(to_json(wire["hop"]))
    return any(total > MAX_COPIED_BYTES for total in accumulate(size + len(to_json(m.context)) for m in matches))


def _strand(body: Body, text: str, wire: Json) -> None:
    body.cell.run.take_steps(1)
    source, code = wire["from"], wire["hop"].get("error_code")
    if crash := wire.get("crash"):
        fault = (code, f"{source} failed: {text}")
        if "text" in crash:
            letters.bury(body, *fault, crash["text"], crash["wire"])
        else:
            letters.blame(body, *fault)
    else:
        failure = f" It is the failure {code}: {text}" if code else ""
        letters.bury(body, "no_route", f"No edge from {source} took the signal.{failure}", text, wire)


def _follow_edge(body: Body, match: Match, text: str, wire: Json) -> None:
    edge = match.edge
    onward = {"cause": wire["cause"], "from": edge.source, "to": edge.to}
    onward |= {"ttl": wire["ttl"], "hop": wire["hop"], "context": match.context}
    if match.error:
        _take_step(body)
        detail = f"On the edge from {edge.source} to {edge.to}: {match.error}"
        letters.bury(body, "condition_error", detail, text, onward)
    elif wire["ttl"] <= 0:
        _take_step(body)
        detail = f"The signal had made its {body.graph.ttl} hops when it left {edge.source}."
        letters.bury(body, "ttl_expired", detail, text, onward | {"context": wire["context"]})
    else:
        expected = {"expected": True} if "error_code" in edge.condition else {}
        send(body, text, onward | {"ttl": wire["ttl"] - 1} | expected)


def _take_step(body: Body) -> None:
    if not body.cell.run.take_steps(1):
        body.cell.notes["job"]["spent"] = True
        body.cell.touch()


def send(body: Body, text: str, wire: Json) -> None:
    """Queues a signal that has passed its edge."""
    cell, to = body.cell, wire["to"]
    run = cell.run
    _take_step(body)
    wire["id"] = run.steps
    cell.organism.pending.touch(run)
    if to == OUT:
        signals.record(body.nodes.get(wire["from"]), cell, f"tissue.{cell.number}.out", text, letters.shown(body, wire))
    elif to not in body.graph.nodes and to != BUILDER:
        return letters.bury(body, "node_removed", f"The node {to} has been removed.", text, wire)
    body.hold(to, text, wire)
    return dispatch(body, to)


def is_over(body: Body) -> bool:
    """Whether the signal that came in has had all of its effects, or may have no more."""
    cell = body.cell
    if OUT in body.queues:
        return cell.parent is None or len(body.queues) == 1 or "spent" in cell.notes["job"]
    return not body.queues or "spent" in cell.notes["job"]


def dispatch(body: Body, name: str) -> None:
    """Hands a node its next signal, if it is free."""
    if len(body.queues.get(UNROUTED, ())) > MAX_BACKLOG:
        return
    while (
        name not in (OUT, UNROUTED)
        and name in body.queues
        and name not in body.busy
        and body.fresh
        and not is_over(body)
    ):
        signal, cell = body.queues[name][0], body.cell
        wire = signal.data["wire"]
        try:
            node, params = body.node(name)
        except Refusal as refusal:
            letters.bury(body, refusal.code, f"{name} cannot start. {refusal.detail}", *body.release(name))
            continue
        data = signals.task_data("task", params) | {"hop": wire["hop"], "context": wire["context"]}
        if node.kind.hides_children:
            data |= {"cause": wire["id"], "errand": wire.get("errand")}
        body.busy.add(name)
        cell.organism.pending.lingers = True
        ask, subject = Ask(cell.number, node.number, signals.ROUTE, name), f"tissue.{cell.number}.{name}"
        signals.post(
            cell, node, signals.ROUTE, signal.text, data, ask=ask, subject=subject, wire=letters.shown(body, wire)
        )


def collect(body: Body, name: str, text: str, data: Json) -> None:
    """Takes what a node made of the signal in its hand: `outputs`, a nested tissue's `wires`, a failure, or a text."""
    body.busy.remove(name)
    given, arrived = body.release(name)
    leaving = {"cause": arrived["id"], "from": name, "ttl": arrived["ttl"], "context": arrived["context"]}
    output_count = len(data.get("outputs", ()))
    if output_count > 1 and output_count * len(to_json(arrived["context"])) > MAX_COPIED_BYTES:
        detail = f"The copies of the context for its {output_count:,} outputs exceed {MAX_COPIED_BYTES:,} bytes."
        data = {"failed": "too_large", "detail": detail}
    if code := data.get("failed"):
        crash = {"buried": True} if data.get("buried") else {"text": given, "wire": arrived}
        hop = {"error_code": data["ending"] if code is True else code}
        route(body, data.get("detail", text), leaving | {"hop": hop, "crash": crash})
    elif "wires" in data:
        for output, inner in data["wires"]:
            route(body, output, leaving | {"cause": inner["id"], "hop": inner["hop"], "context": inner["context"]})
    else:
        for output, hop in data.get("outputs", [(text, {})]):
            route(body, output, leaving | {"hop": hop})
    body.cell.notes["job"]["last"] = name
    body.cell.touch()
    if body.fresh:
        body.shed(name)
        dispatch(body, name)


def resume(body: Body) -> None:
    """Dispatch to every node, once the graph has been read or the backlog is empty."""
    for name in list(body.queues):
        dispatch(body, name)
