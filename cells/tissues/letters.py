"""What a tissue records of its signals: each hop, and each that dies.

A `wire` says where a signal is: `from` and `to` (nodes or ports), `ttl`, `hop`, `context`, and `cause`, the signal
that it came of. It gets its own `id`, which is unique within the prompt, when it passes an edge.
"""

from pydantic_core import to_json

from cells.store.statements import Write
from cells.tissues.body import Body
from cells.tissues.models import DeadLetter
from organisms.log import Json, now
from organisms.text import clean, preview

LETTERS = Write("insert", DeadLetter)
SHOWN_BYTES = 600


def shown(body: Body, wire: Json) -> Json:
    """For an event, which stays small."""
    told = {name: wire.get(name) for name in ("id", "cause", "from", "to", "ttl")}
    told["scope"] = body.scope
    for name in ("hop", "context"):
        if values := wire[name]:
            told[name] = values if len(to_json(values)) <= SHOWN_BYTES else _shortened(values)
    return told


def _shortened(values: Json) -> Json:
    first = list(values.items())[:20]
    return {preview(name, 60): value if len(text := to_json(value)) <= 80 else _cut(text) for name, value in first}


def _cut(encoded: bytes) -> str:
    return encoded[:80].decode(errors="ignore").removeprefix('"') + "…"


def bury(body: Body, code: str, detail: str, text: str, wire: Json) -> None:
    cell, run = body.cell, body.cell.organism.run
    code, detail = preview(code, 64), preview(clean(detail), 2000)
    row = {"prompt": run and run.id, "at": now(), "scope": body.scope, "code": code, "detail": detail}
    cell.organism.pending.add(LETTERS, row | {"text": text, "wire": wire, "resent": None})
    cell.emit("dead_letter", {"code": code, "detail": detail, "text": preview(text), "wire": shown(body, wire)})
    blame(body, code, detail)


def blame(body: Body, code: str, detail: str) -> None:
    """Keeps the reason to give if nothing reaches `out`."""
    if job := body.cell.notes.get("job"):
        job["fault"] = [code, detail]
        body.cell.touch()
