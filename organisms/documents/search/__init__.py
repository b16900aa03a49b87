"""Finding passages in an organism's documents, pages and artifacts: by their words, and if it can by their meaning."""

from uuid import UUID

import numpy as np
import regex

from organisms.documents import tasks
from organisms.documents.search import meanings
from organisms.documents.search.bm25 import Scores
from organisms.documents.search.embedding import embedder
from organisms.documents.search.index import Index, index_of
from organisms.documents.shapes import MAX_QUERY
from organisms.models import Organism
from organisms.shapes import Json

LEAST_LIKENESS = 0.25
SEARCH_PATIENCE, JOB_PATIENCE = 10, 120
OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
"""To the model, which knows English, any two texts in another script look alike."""


def search(organism: Organism, query: str, limit: int = 10, within: str = "") -> list[Json]:
    """The best passages first, as `shapes.Passage`, of all artifacts or of the one whose slug is `within`."""
    with index_of(organism.pk, organism.last_seq) as index:
        scores = index.bm25.scores(query[:MAX_QUERY])
        if tasks.HAS_SEMANTIC and index.sources and not OTHER_SCRIPT.search(query):
            scores = _with_meaning(index, query[:MAX_QUERY], scores)
        found = np.flatnonzero(scores)
        if within:
            numbers = next((source.numbers for source in index.sources.values() if source.slug == within), range(0))
            found = found[(found >= numbers.start) & (found < numbers.stop)]
        if len(found) > limit:
            found = found[scores[found] >= np.partition(scores[found], -limit)[-limit]]
        best = found[np.argsort(-scores[found], kind="stable")[:limit]]
        return [_hit(index, number, float(scores[number])) for number in best.tolist()]


def _hit(index: Index, number: int, score: float) -> Json:
    source, passage = index.passages[number]
    text, (start, end, place, _) = passage.of(source.content), passage
    return {"slug": source.slug, "text": text, "score": round(score, 6), "place": place, "start": start, "end": end}


def _with_meaning(index: Index, query: str, by_words: Scores) -> Scores:
    """The mean of the two scores. A few new passages are embedded at once; more are left to a job."""
    if not embedder.is_ready(SEARCH_PATIENCE):
        return by_words
    gaps = meanings.gaps(index)
    if sum(len(gap.numbers) for gap in gaps) <= meanings.RUN:
        meanings.fill(meanings.texts_of(index, gaps))
    elif meanings.job_is_due(index):
        tasks.embed.later(str(index.organism_id))
    cosines = meanings.likeness(index, embedder.embed([query])[0]).clip(0, 1)
    return (by_words + cosines) / 2 * ((by_words > 0) | (cosines >= LEAST_LIKENESS))


def embed_more(organism_id: UUID) -> bool:
    """Embeds some of what is missing, and says whether to go on."""
    seq = Organism.objects.filter(pk=organism_id).values_list("last_seq", flat=True).first()
    if seq is None or not embedder.is_ready(JOB_PATIENCE):
        return False
    with index_of(organism_id, seq) as index:
        gaps = meanings.gaps(index)
        texts = meanings.texts_of(index, gaps[:2])
    return meanings.fill(texts) and len(gaps) > len(texts)
