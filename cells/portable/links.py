"""What must hold between the rows of an export, for the views and the runtime to rely on them."""

from collections import Counter
from collections.abc import Iterator

from cells.models import State
from cells.portable import documents
from organisms.shapes import Json

Faults = Iterator[tuple[str, str]]


def broken_links(archive: Json) -> Faults:
    """Each fault, with the place in the file."""
    yield from _log(archive)
    yield from _cells(archive)
    yield from _transcripts(archive)
    yield from documents.broken_links(archive)


def _log(archive: Json) -> Faults:
    events = archive["events"]
    prompts = {None, *(prompt["id"] for prompt in archive["prompts"])}
    for index, event in enumerate(events):
        if event["seq"] != index + 1:
            yield f"events.{index}.seq", f"Must be {index + 1}: events are numbered from 1, without gaps."
            return
        if event["prompt"] not in prompts:
            yield f"events.{index}.prompt", "No prompt has this id."
    queued = {event["prompt"]: event["seq"] for event in events if event["type"] == "prompt_queued"}
    for index, prompt in enumerate(archive["prompts"]):
        if queued.pop(prompt["id"], None) != prompt["seq"]:
            yield f"prompts.{index}.seq", "Must be the number of its own `prompt_queued` event."


def _cells(archive: Json) -> Faults:
    cells = archive["cells"]
    digests = {gene["digest"] for gene in archive["genes"]}
    for index, cell in enumerate(cells):
        parent = cell["parent"]
        if cell["number"] != index + 1:
            yield f"cells.{index}.number", f"Must be {index + 1}: cells are numbered from 1, without gaps."
            return
        if parent is not None and not 1 <= parent <= index:
            yield f"cells.{index}.parent", "Must be null for a root, and an earlier cell for any other."
        elif parent and cell["state"] != State.DEAD and cells[parent - 1]["state"] == State.DEAD:
            yield f"cells.{index}.parent", "A living cell's parent must be alive."
        if cell["gene"] not in digests:
            yield f"cells.{index}.gene", "No gene has this digest."
    for table in ("events", "entries", "inbox", "artifacts", "fossils", "quarantine"):
        for index, row in enumerate(archive[table]):
            if row["cell"] is not None and not 1 <= row["cell"] <= len(cells):
                yield f"{table}.{index}.cell", "No cell has this number."


def _transcripts(archive: Json) -> Faults:
    counts: Counter[int] = Counter()
    open_calls: dict[int, set[str]] = {}
    for index, entry in enumerate(archive["entries"]):
        cell, data = entry["cell"], entry["data"]
        if entry["number"] != counts[cell]:
            yield f"entries.{index}.number", f"Must be {counts[cell]}: a cell's entries are numbered from 0, in order."
            return
        counts[cell] += 1
        if entry["role"] == "step" and not isinstance(data.get("key"), str):
            yield f"entries.{index}.data.key", "A step needs one."
        elif entry["role"] == "assistant":
            open_calls[cell] = {call["id"] for call in data.get("calls", ())}
        elif entry["role"] == "tool":
            if data.get("call_id") in open_calls.get(cell, ()):
                open_calls[cell].remove(data["call_id"])
            else:
                yield f"entries.{index}.data.call_id", "Must name an unanswered call of the cell's last turn."
    for index, cell in enumerate(archive["cells"]):
        if (stored := counts[cell["number"]]) != cell["memory"].get("entries", stored):
            yield f"cells.{index}.memory.entries", f"Must be {stored}, the number of entries that the file has for it."
