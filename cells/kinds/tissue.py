"""A tissue routes each signal through an inner graph of cells. From outside it is one cell."""

from accounts.errors import Refusal
from cells.kinds.base import Kind
from cells.life import answers, signals
from cells.life.budget import LimitReachedError
from cells.life.cell import DEAD, Answer, Ask, Cell
from cells.life.commands import handles
from cells.life.organism import LiveOrganism
from cells.llm.messages import Message
from cells.tissues import letters, routing
from cells.tissues.body import BUILDER, UNROUTED, Body, body_of
from genome.faults import unknown
from genome.library import Found
from genome.wiring import IN, OUT, TISSUE, check_tissue
from organisms.log import Json


class Tissue(Kind):
    """Its work on one signal from outside is its `job`. Hops need no step: nodes route as they finish."""

    hides_children = True

    def can_step(self, cell: Cell) -> bool:
        body = body_of(cell)
        if "job" not in cell.notes:
            return bool(cell.inbox)
        if not body.fresh or UNROUTED in body.queues or routing.is_over(body):
            return True
        return any(each.topic == signals.PERSON for each in cell.inbox)

    async def step(self, cell: Cell) -> None:
        body = body_of(cell)
        if not body.fresh:
            await self.prepare(cell)
        elif "job" not in cell.notes:
            _begin(body)
        elif steer := next((signal for signal in cell.inbox if signal.topic == signals.PERSON), None):
            signals.remove(cell, steer)
            cell.transcript.add("user", steer.text, steer.data)
            routing.route(body, steer.text, _entering(body, {}))
        elif UNROUTED in body.queues and not routing.is_over(body):
            await routing.route_next(body)
        else:
            self._end(body)

    async def prepare(self, cell: Cell) -> None:
        body = body_of(cell)
        if not body.fresh:
            await body.refresh()
            if "job" in cell.notes:
                routing.resume(body)
                cell.stir()

    def _end(self, body: Body) -> None:
        cell = body.cell
        job = cell.notes["job"]
        if "spent" in job:
            raise LimitReachedError("steps")
        arrivals = len(body.queues.get(OUT, ()))
        outputs = [body.release(OUT) for _ in range(min(arrivals, 1) if cell.parent is None else arrivals)]
        for text, _ in outputs:
            cell.transcript.add_turn(Message("assistant", text))
        del cell.notes["job"]
        cell.notes.pop("deadline", None)
        cell.touch()
        if routed := signals.routed(cell):
            failure = not outputs and job.get("fault")
            data = {"failed": failure[0], "detail": failure[1], "buried": True} if failure else {"wires": outputs}
            signals.settle(cell, routed, "", data)
        elif not outputs:
            silence = f"The last signal ended at {job.get('last', IN)}, which emitted nothing."
            code, detail = job.get("fault") or ("no_output", silence)
            self.fail(cell, f"Nothing reached out ({code}). {detail}", code)
        elif failures := [(text, wire) for text, wire in outputs if _is_surprise(wire)]:
            text, wire = failures[0]
            code = str(wire["hop"]["error_code"])
            self.fail(cell, f"{wire['from']} failed ({code}): {text}", code)
        else:
            answers.give(cell, Answer("\n\n".join(text for text, _ in outputs)))

    def receive(self, cell: Cell, ask: Ask, text: str, data: Json) -> None:
        if "job" not in cell.notes:  # the root has its answer already
            return
        body = body_of(cell)
        body.busy.add(ask.call_id)  # a body that was made just now has missed this ask
        routing.collect(body, ask.call_id, text, data)
        if not body.fresh or routing.is_over(body):
            cell.stir()

    def member(self, cell: Cell, name: str) -> tuple[Cell, Json]:
        body = body_of(cell)
        if "job" not in cell.notes:
            raise Refusal("The tissue is at rest.", code="at_rest")
        if name not in body.graph.nodes:
            raise Refusal(unknown("node", name, body.graph.nodes), code="no_node")
        return body.node(name)

    def keeps(self, cell: Cell, child: Cell) -> bool:
        return "node" in child.notes

    def renew(self, cell: Cell, gene: Found) -> None:
        """An instance is a copy, which later edits do not change."""

    def fail(self, cell: Cell, detail: str, code: str = "failed") -> None:
        if cell.state != DEAD and answers.is_node(cell):  # it lives on, so its nodes must be stopped one by one
            signals.stop_awaiting(cell)
            _clear(body_of(cell), "tissue_ended", detail)
            for node in answers.nodes_at_work(cell):
                while node.inbox:
                    signals.take(node)
                node.kind.fail(node, detail, code)
        super().fail(cell, detail, code)

    def tidy(self, cell: Cell, why: str) -> None:
        if cell.state == DEAD:
            _clear(body_of(cell), "tissue_ended", why)
        else:
            _clear(body_of(cell), "prompt_ended", "The prompt ended before this signal was done with.")
        super().tidy(cell, why)
        cell.transcript.start_afresh()


def _is_surprise(wire: Json) -> bool:
    """A failure is an answer only if the edge to `out` asked for it."""
    return bool(wire["hop"].get("error_code")) and "expected" not in wire


def _entering(body: Body, data: Json) -> Json:
    context = data.get("context", body.cell.notes["job"]["params"])
    return {
        "cause": data.get("cause"),
        "from": IN,
        "ttl": body.graph.ttl,
        "hop": data.get("hop", {}),
        "context": context,
    }


def _begin(body: Body) -> None:
    cell = body.cell
    cell.transcript.start_afresh()
    signal = signals.take(cell)
    if signal.quiet:
        return
    params = signal.data.get("params") or body.graph.blueprint.fill_params({})
    cell.notes["job"], body.params = {"params": params, "id": f"{cell.run.id[:12]}.{cell.transcript.count}"}, {}
    wire = _entering(body, signal.data)
    errand = body.errand if signal.topic == "prompt" else signal.data.get("errand")
    if not errand:
        routing.route(body, signal.text, wire)
    elif "build" in errand:
        cell.notes["job"]["build"] = errand["build"]
        routing.send(body, signal.text, wire | {"to": BUILDER})
    elif path := errand["path"]:
        inward = {"to": path[0], "context": errand["wire"]["context"], "errand": errand | {"path": path[1:]}}
        routing.send(body, errand["text"], wire | inward)
    else:
        again = errand["wire"] | {"ttl": wire["ttl"], "cause": wire["cause"]}
        (routing.send if "id" in again else routing.route)(body, errand["text"], again)


def _clear(body: Body, code: str, detail: str) -> None:
    body.cell.notes.pop("job", None)
    body.busy.clear()
    while body.queues:
        text, wire = body.release(next(iter(body.queues)))
        if "text" in (crash := wire.get("crash", {})):
            text, wire = crash["text"], crash["wire"]
        letters.bury(body, code, detail, text, wire)


@handles("rewire")
def rewire(organism: LiveOrganism, data: Json) -> None:
    for cell in list(organism.cells.values()):
        if isinstance(cell.body, Body) and cell.body.instance == data["instance"]:
            cell.body.expire()


Tissue.register(TISSUE, check_tissue, uses_model=False)
