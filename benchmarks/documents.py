"""Searching 10,000 passages beside bm25s, and reading PDFs of 100 and 1,000 pages. All through REST, on SQLite."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

import bm25s

from benchmarks.figures import Figures
from organisms.documents.passages import Outline
from tests.documents.samples import long_pdf, prose
from tests.support.served import Client, Product, expect

PASSAGES = 10_000
QUERIES = 300
ADDITIONS = 30
READINGS = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def new_organism(user: Client) -> str:
    return f"organisms/{user.create('organisms/', name='Benchmark')['id']}/"


def upload(user: Client, organism: str, name: str, data: bytes) -> None:
    """Returns once it is ready."""
    document = expect(user.http.post(f"{organism}documents/", files={"file": (name, data)}), 201)
    while document["status"] == "reading":
        time.sleep(0.02)
        document = user.read(f"{organism}documents/{document['slug']}/")
    assert document["status"] == "ready", document


def searching(user: Client, figures: Figures) -> None:
    passages, chance, organism = prose(PASSAGES, 100), random.Random(1), new_organism(user)
    text = "\n\n".join(passages)
    assert sum(1 for _ in Outline(text).passages()) == PASSAGES
    upload(user, organism, "corpus.txt", text.encode())
    peer = bm25s.BM25()
    built = seconds(lambda: peer.index(bm25s.tokenize(passages, show_progress=False), show_progress=False))

    def ours(query: str) -> None:
        assert user.read(f"{organism}search/", q=query)["results"]

    def theirs(query: str) -> None:
        peer.retrieve(bm25s.tokenize(query, show_progress=False), k=10, show_progress=False)

    def empty(_: str) -> None:
        user.read("teams/")  # signed with a token, and answered with an empty list

    queries = [" ".join(chance.sample(chance.choice(passages).split(), chance.randint(2, 8))) for _ in range(QUERIES)]
    first = seconds(partial(ours, queries[0]))
    rounds = [[seconds(partial(way, query)) for way in (ours, theirs, empty)] for query in queries]
    search, bare, request = map(statistics.median, zip(*rounds, strict=True))
    detail = f"{search * 1e3:.2f} ms against {bare * 1e3:.2f} + {request * 1e3:.2f} ms"
    figures.at_most(
        "A search of 10,000 passages, over bm25s plus an empty request", search / (bare + request), 2, detail=detail
    )
    figures.note("The first search, which builds the index", first, " s", f"bm25s builds its own in {built:.2f} s")

    def after_adding(number: int) -> float:
        expect(user.put(f"{organism}artifacts/note-{number}/", content=passages[number]), 201)
        return seconds(partial(ours, queries[number]))

    added = statistics.median(map(after_adding, range(ADDITIONS)))
    figures.at_most(
        "A search just after a new artifact, over the first", added / first, 0.05, detail=f"{added * 1e3:.1f} ms"
    )


def reading(user: Client, figures: Figures) -> None:
    def read(pages: int) -> float:
        data = long_pdf(pages)
        return min(seconds(partial(upload, user, new_organism(user), "long.pdf", data)) for _ in range(READINGS))

    short, long = read(100), read(1000)
    figures.at_most("Reading 1,000 pages, over 100", long / short, 12, detail=f"{long:.2f} s against {short:.2f} s")


def main() -> None:
    figures = Figures()
    with tempfile.TemporaryDirectory() as folder, Product(folder) as product:
        product.serve()
        user = product.user(admin=True)
        searching(user, figures)
        reading(user, figures)
    figures.exit()


if __name__ == "__main__":
    main()
