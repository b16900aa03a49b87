import argparse
import sys
import tempfile

from benchmarks import chaos
from benchmarks.chaos.storm import storm
from benchmarks.figures import Figures
from benchmarks.team import on_many_machines
from tests.support.served import Product
from tests.support.services import Postgres, Redis

parser = argparse.ArgumentParser(description=chaos.__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=110, help="on PostgreSQL; SQLite gets a third as many")
options = parser.parse_args()

figures = Figures()
with Postgres(durable=True) as postgres, Redis() as redis:
    for database, env, services, faults in (
        ("PostgreSQL", on_many_machines(postgres, redis), (postgres, redis), options.faults),
        ("SQLite", {}, (None, None), options.faults // 3),
    ):
        with Product(tempfile.mkdtemp(prefix="zygote-chaos-"), **env) as product:
            print(f"The processes log to {product.folder}", file=sys.stderr)
            outcome = storm(product, *services, options.seed, faults, organisms=20)
        print(*outcome.complaints, sep="\n", file=sys.stderr)
        figures.note(
            f"{database}: faults", faults, "", ", ".join(f"{n} x {name}" for name, n in outcome.faults.items())
        )
        figures.at_most(f"{database}: broken promises", len(outcome.complaints), 0, "", f"{outcome.prompts} prompts")
        slowest = max(outcome.takeovers, default=0)
        figures.at_most(f"{database}: slowest takeover", slowest, 15, " s", f"{len(outcome.takeovers)} takeovers")
figures.exit()
