"""The root's answer when its model cannot work the tools, as small local ones often cannot."""

from dataclasses import replace
from uuid import UUID

from cells.life import answers, digest
from cells.life.cell import Answer, Cell
from cells.life.outfit import outfit_of
from cells.life.study import study
from cells.life.thinking import Call, call_model, line_to
from cells.llm.messages import Message, Request
from cells.llm.text_calls import calls_in
from organisms import artifacts
from organisms.documents.models import Progress
from organisms.models import Organism

FAULT = "The model kept writing nothing, or tool calls that could not be read."
ADVICE = "Choose a model that is better with tools."
SYSTEM = "Answer the user in plain text. If that needs something that you cannot see or do, say so."
MAX_PASSAGES = 8
MARK = "\n\n[The model could not use its tools, so it wrote this without them. Nothing has checked it.]"


async def answer(root: Cell) -> None:
    """One turn that sees only what was asked and what was found: a model would copy its own broken calls."""
    root.emit("progress", {"text": f"{FAULT} It now answers without tools."})
    transcript, model = root.transcript, root.blueprint.model
    room = (await line_to(root, model)).offer.context_window * 2 // 3
    found = [message for message in transcript.messages if message.role == "tool" and not message.failed]
    found += [message for message in transcript.findings if message.role != "tool"]
    task = digest.cut([*transcript.tasks, *transcript.steers], room)
    record = f"\n\n[Found so far:]\n{digest.cut(digest.lines(found), room)}" if found else ""
    passages = await study(root, _load_passages, transcript.tasks[-1], room) if root.organism.has_uploads else []
    documents = f"[From the user's documents:]\n{digest.cut(passages, room)}\n\n" if passages else ""
    request = Request(SYSTEM, [Message("user", documents + task + record)])
    text = (await call_model(root, Call(request, model, streams=True))).message.text.strip()
    _, written_calls, stray_call = calls_in(text, replace(request, tools=outfit_of(root).specs))
    if not text or written_calls or stray_call:
        return root.kind.fail(root, f"{FAULT} {ADVICE}")
    transcript.add_turn(Message("assistant", text))
    return answers.give(root, Answer(text + MARK, 0))


def _load_passages(organism_id: UUID, query: str, max_characters: int) -> list[str]:
    """All documents if they fit in `max_characters`; else the best passages for `query`; else their beginnings."""
    from organisms.documents.search import search  # NumPy is slow to import

    organism = Organism.objects.only("last_seq").get(pk=organism_id)
    sizes = dict(organism.documents.filter(status=Progress.READY).order_by("seq").values_list("slug", "characters"))
    is_complete = sum(sizes.values()) <= max_characters
    if not is_complete and (hits := search(organism, query, MAX_PASSAGES)):
        return [f"[{hit['slug']}, an excerpt]\n{hit['text']}" for hit in hits]
    slugs = list(sizes) if is_complete else list(sizes)[-MAX_PASSAGES:]
    texts = {slug: version.content for slug in slugs if (version := artifacts.read(organism_id, slug))}
    if is_complete:
        return [f"[{slug}]\n{text}" for slug, text in texts.items()]
    return [f"[{slug}, its beginning]\n{text[: max_characters // len(texts)]}" for slug, text in texts.items()]
