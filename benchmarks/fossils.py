"""Recall, records and search among 100,000 fossils, beside the same among 1,000, on both databases.

python -m benchmarks.fossils [--fossils N] [--database sqlite|postgresql]
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from benchmarks.figures import Figures
from tests.support.served import Product
from tests.support.services import Postgres

FEW, AN_ORGANISM, QUERIES = 1000, 50, 40
MOST_GROWTH = 10
"""For 100 times the fossils."""
# Words are as unevenly frequent as in real text, once its commonest 100 are left out.
WORDS = [f"w{number}x" for number in range(30_000)]
WEIGHTS = list(accumulate(1 / (100 + rank) for rank in range(len(WORDS))))


def text(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=WEIGHTS, k=words))


def grow(user: Any, count: int, rng: random.Random) -> list[str]:
    """Adds organisms that each invented one phenotype, and gives their fossils' tasks."""
    from django.db import connection, transaction

    from cells.fossils.models import Fossil
    from genome.schema import Blueprint
    from organisms.models import Gene, Organism

    tasks = [text(rng, 25) for _ in range(count)]
    usual = {"invented": True, "crosses": True, "generation": 1, "cause": "rest", "at": 0, "seconds": 1, "energy": 35}
    usual |= {"tokens": 900, "cost_usd": 0.01, "value": 80, "quality": 80, "intent": 80, "flags": []}
    with transaction.atomic():
        for first in range(0, count, AN_ORGANISM):
            organism = Organism.objects.create(name="Past", owner=user)
            made = Blueprint(name=f"made_{rng.randrange(10**9)}", description=text(rng, 8), system_prompt="Work.")
            Gene.objects.create(
                organism=organism, digest=made.digest, name=made.name, origin="invented", blueprint=made.dump()
            )
            own = usual | {"organism": organism, "phenotype": made.name, "gene": made.digest}
            its_tasks = enumerate(tasks[first : first + AN_ORGANISM], 2)
            Fossil.objects.bulk_create(Fossil(cell=n, task=task, result=text(rng, 60), **own) for n, task in its_tasks)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have by then
    return tasks


def median_ms(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    def timed(given: Any) -> float:
        started = time.perf_counter()
        work(given)
        return (time.perf_counter() - started) * 1000

    return statistics.median(map(timed, inputs))


def measure(many: int) -> None:
    """In a product's own process. Prints the figures at each size as a line of JSON."""
    from django.db.models import Q

    from accounts.models import User
    from cells.fossils.access import fossils_for
    from cells.fossils.recall import most_like
    from cells.fossils.records import records_for
    from organisms.models import Organism

    rng, tasks = random.Random(1), []
    user, newcomer = (User.objects.create_user(name) for name in ("veteran", "newcomer"))
    asker, stranger = (Organism.objects.create(name="New", owner=owner) for owner in (user, newcomer))
    grow(newcomer, AN_ORGANISM, rng)

    def recalled(task: str, organism: Organism = asker) -> list[str]:
        return [each.fossil.task for each in most_like(organism, task, False, False, Q())[:4]]

    for size in (FEW, many):
        tasks += grow(user, size - len(tasks), rng)
        targets = rng.sample(tasks, QUERIES)
        similar = [" ".join([*rng.sample(task.split(), 12), text(rng, 12)]) for task in targets]
        searches = [" ".join(task.split()[:2]) for task in targets]
        figures = {
            "recall": median_ms(recalled, similar),
            "recall by someone with 50 of them": median_ms(lambda task: recalled(task, stranger), similar),
            "search": median_ms(lambda q: list(fossils_for(user, q=q)[:40]), searches),
            "newest page": median_ms(lambda _: list(fossils_for(user)[:40]), range(5)),
            "records": median_ms(lambda _: records_for(asker, False), range(5)),
            "found": 100 * statistics.mean(old in recalled(new) for old, new in zip(targets, similar, strict=True)),
        }
        print(json.dumps(figures), flush=True)


def report(figures: Figures, database: str, many: int, **env: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Product(folder, **env) as product:
        product.run("migrate")
        command = [sys.executable, "manage.py", "shell", "--no-imports", "-c"]
        code = f"from benchmarks.fossils import measure; measure({many})"
        lines = subprocess.run([*command, code], env=product.env, check=True, stdout=subprocess.PIPE).stdout
    few, large = map(json.loads, lines.splitlines())
    found = large.pop("found")
    for name, ms in large.items():
        detail = f"{ms:.1f} ms among {many:,}, {few[name]:.1f} ms among {FEW:,}"
        if name.startswith("recall"):
            figures.at_most(f"Fossils, {database}: growth of {name}", ms / few[name], MOST_GROWTH, detail=detail)
        else:
            figures.note(f"Fossils, {database}: {name}", ms, " ms", detail)
    figures.at_least(f"Fossils, {database}: a task with half its words changed finds its fossil", found, 90, "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fossils", type=int, default=100_000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    options, figures = parser.parse_args(), Figures()
    if options.database != "postgresql":
        report(figures, "SQLite", options.fossils)
    if options.database != "sqlite":
        with Postgres() as postgres:
            report(figures, "PostgreSQL", options.fossils, DATABASE_URL=postgres.new_database())
    figures.exit()


if __name__ == "__main__":
    main()
