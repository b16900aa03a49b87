"""What every feature costs the server through every interface, on a site of the usual size and on one ten times that.

python -m benchmarks.paths [--postgres] [WORD ...]     # with words, only the paths whose names hold one
"""

import argparse
import asyncio
import resource
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from benchmarks.figures import Figures
from benchmarks.meter import Cost
from benchmarks.model import scripted_model
from benchmarks.team import on_many_machines, session_of
from benchmarks.tissues import ring
from benchmarks.world import WORDS, World, prose
from tests.support.served import Product, expect
from tests.support.services import Postgres, Redis

SIZES = (1, 10)
# The most that each part of a cost may grow.
SAME = Cost(ms=2, queries=1.5, steps=2)
TENFOLD = Cost(ms=13, queries=13, steps=13)
FLOOR = Cost(ms=3, queries=3, steps=2000)
"""Added to both sides of a ratio: less is noise."""
MOST_REPEATS, ENOUGH_MS = 5, 600

SAME_READS = """
    /organisms/{old}/share/ /library/new/ /library/phenotypes/stem/ /providers/ /connections/
    /triggers/{trigger}/ /admin/ me/ organisms/{old}/ organisms/{old}/prompts/?limit=10 prompts/{last_prompt}/
    prompts/{last_prompt}/requests/ organisms/{old}/cells/?limit=20 organisms/{old}/cells/9/
    organisms/{old}/cells/1/transcript/?limit=20 organisms/{old}/events/?after={recent}
    organisms/{old}/events/?type=verdict,quarantine_released&limit=100 organisms/{old}/events/?type=compaction
    organisms/{old}/events/?prompt={last_prompt} organisms/{old}/artifacts/?limit=20 organisms/{old}/artifacts/plan/
    organisms/{old}/artifacts/plan/versions/?limit=20 organisms/{old}/quarantine/ organisms/{old}/citations/
    organisms/{old}/approvals/ organisms/{old}/servers/ organisms/{old}/evolutions/ organisms/{old}/documents/
    organisms/{shelf}/documents/ organisms/{shelf}/search/?q={words} organisms/{tissue}/mutations/
    organisms/{tissue}/dead-letters/ prompts/{lap}/trace/?limit=20 trials/ triggers/{trigger}/firings/ connections/
    providers/ /organisms/ /organisms/switcher/ /organisms/{old}/settings/ /trials/
    /admin/cells/runner/ organisms/?limit=20 organisms/{old}/cells/?state=idle organisms/{old}/events/?cell=9
    fossils/?limit=20 fossils/?limit=20&q=p3 fossils/?limit=20&organism={old} trials/{trial}/runs/?limit=20
    phenotypes/?limit=10 organisms/{old}/events/?type=compaction,artifact_expired
"""
GROWING_READS = """
    /organisms/{old}/ /organisms/{tissue}/ /organisms/{old}/genome/ /organisms/{old}/triggers/
    /organisms/{old}/replay/ /spending/ /library/ /library/export/ /library/phenotypes/{ring}/
    /library/phenotypes/{ring}/edit/ /library/phenotypes/{ring}/history/ /fossils/suggestions/ /trials/new/
    /trials/{trial}/ /prompts/{evolution}/evolution/ /teams/ /teams/{team}/ /tokens/ /models/ /admin/accounts/user/
    /admin/accounts/team/ /admin/genome/phenotype/ /admin/accounts/team/{team}/change/
    /admin/genome/phenotype/{ring}/change/ organisms/{old}/snapshot/ organisms/{old}/genome/ organisms/{old}/export/
    organisms/{old}/export/?format=markdown organisms/{old}/artifacts/draft/ organisms/{old}/artifacts/draft/diff/
    organisms/{old}/artifacts/plan/versions/ organisms/{old}/search/?q={words} organisms/{old}/triggers/
    organisms/{tissue}/wiring/ phenotypes/{ring}/ prompts/{evolution}/evolution/ prompts/{evolution}/evolution/report/
    trials/{trial}/ trials/{trial}/csv/ fossils/suggestions/ teams/ teams/{team}/members/ tokens/ models/
    /invitations/ invitations/ /fossils/ /fossils/?q=child fossils/?limit=20&q=child
"""
NEWCOMERS_READS = """
    /organisms/ /organisms/{old}/ /fossils/ /fossils/?q=first /fossils/suggestions/ /library/ /spending/ /trials/
    /trials/new/ /teams/ /tokens/ /models/ /providers/ /connections/ organisms/ fossils/ phenotypes/ models/
"""
"""By someone who has little, on a site that holds much of other people's."""
_numbers = count()


@dataclass(frozen=True)
class Path:
    name: str
    most: Cost
    work: Callable[..., object]
    prepare: Callable[[World], object] | None = None
    """Not counted. What it gives is passed on to `work`."""

    def cost(self, world: World) -> Cost:
        given = [self.prepare(world)] if self.prepare else []
        if not self.name.startswith("zygote"):
            return world.meter.cost(partial(self.work, world, *given))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self.work(world, *given)
        return Cost(1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))


def read(address: str, world: World) -> bytes:
    """A page as a browser asks for it, or REST with a token."""
    client = world.browser if address.startswith("/") else world.user.http
    response = client.get(address.format(**world.ids, words="+".join(WORDS[:3])))
    assert response.status_code == 200, f"{address}: {response.status_code} {response.text[:300]}"
    return response.content


def post(address: str, world: World, **body: Any) -> Any:
    return world.user.post(address.format(**world.ids), **body).raise_for_status().json()


def mcp(tool: str, world: World, **arguments: str) -> None:
    params = {"name": tool, "arguments": {name: value.format(**world.ids) for name, value in arguments.items()}}
    call = {"jsonrpc": "2.0", "id": next(_numbers), "method": "tools/call", "params": params}
    accept = {"Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": "2025-11-25"}
    text = world.user.http.post(f"{world.user.url}/mcp", json=call, headers=accept).text
    assert '"isError":false' in text, text


def watch(world: World, after: int) -> None:
    async def catch_up() -> None:
        address = f"/ws/organisms/{world.ids['old']}/?after={after}"
        async with session_of(world.user) as http, http.ws_connect(address, max_msg_size=0) as socket:
            while (await socket.receive_json())["events"][-1]["seq"] < world.ids["recent"] + 20:
                pass

    asyncio.run(catch_up())


def command(*arguments: str) -> Callable[[World], object]:
    return lambda world: world.product.run(*(each.format(**world.ids, n=next(_numbers)) for each in arguments))


def import_(world: World, export: bytes) -> None:
    response = world.user.http.post("organisms/import/", content=export, headers={"Content-Type": "application/json"})
    expect(response, 201)


def mutate(world: World) -> None:
    name = f"spur{next(_numbers)}"
    diff = {"add_nodes": [{"name": name, "phenotype": "count_down"}], "add_edges": [{"from": name, "to": "out"}]}
    post("organisms/{tissue}/mutations/", world, diff=diff)


def new_tissue(world: World) -> None:
    post("phenotypes/", world, **ring(500 * world.size) | {"name": f"new_{next(_numbers)}"})


def root_to_lead(world: World) -> str:
    return expect(world.user.patch(f"organisms/{world.ids['old']}/", root="lead"), 200)["id"]


def ask_team(world: World, organism: str) -> None:
    world.ask(organism, f"ROOT new{next(_numbers)} 3 2 0")


def as_newcomer(work: Callable[[World], object], world: World) -> None:
    work(world.newcomer)


def paths() -> Iterator[Path]:
    for addresses, most in ((SAME_READS, SAME), (GROWING_READS, TENFOLD)):
        yield from (Path(f"GET {address}", most, partial(read, address)) for address in addresses.split())
    for address in NEWCOMERS_READS.split():
        yield Path(f"a newcomer's GET {address}", SAME, partial(as_newcomer, partial(read, address)))
    yield Path("a newcomer's prompt", SAME, partial(as_newcomer, lambda world: ask_team(world, world.ids["old"])))
    yield Path("socket, the last 20 events", SAME, lambda world: watch(world, world.ids["recent"]))
    yield Path("socket, the whole log", TENFOLD, partial(watch, after=0))
    yield Path("MCP list_organisms", TENFOLD, partial(mcp, "list_organisms"))
    yield Path("MCP list_cells", SAME, partial(mcp, "list_cells", organism_id="{old}"))
    yield Path("MCP list_artifacts", SAME, partial(mcp, "list_artifacts", organism_id="{old}"))
    yield Path("MCP artifact_get", SAME, partial(mcp, "artifact_get", organism_id="{old}", slug="plan"))
    yield Path("MCP artifact_put", SAME, partial(mcp, "artifact_put", organism_id="{old}", slug="plan", content="New"))
    yield Path("MCP poll_result", SAME, partial(mcp, "poll_result", task_id="{last_prompt}"))
    yield Path("MCP prompt, after a history", SAME, partial(mcp, "prompt", organism_id="{old}", text="CHILD a 0 0 0"))
    yield Path("a prompt after a history", SAME, lambda world: world.ask(world.ids["old"], "CHILD a 0 0 0"))
    yield Path("a team's prompt after a history", SAME, ask_team, root_to_lead)
    yield Path("wake a tissue of 50 or 500 nodes", TENFOLD, lambda world: world.ask(world.ids["tissue"], "0"))
    new_leader = lambda world: world.organism("lead")["id"]  # noqa: E731
    yield Path("a first prompt, among fossils", SAME, lambda world, id: world.ask(id, "ROOT a 1 0 0"), new_leader)
    yield Path("create an organism", SAME, new_leader)
    yield Path("mutate a tissue", TENFOLD, mutate)
    yield Path("upload", TENFOLD, lambda world, id: world.upload(id, "a.txt", prose(2000 * world.size)), new_leader)
    yield Path("zygote --help", SAME, command("--help"))
    yield Path("zygote ask", SAME, command("ask", "CHILD a 0 0 0", "--root", "worker"))
    yield Path("zygote watch", TENFOLD, command("watch", "{old}", "--no-follow", "--json"))
    yield Path("zygote doctor", SAME, lambda world: world.product.run("doctor", check=False))
    yield Path("zygote tissue export", TENFOLD, command("tissue", "export", "{tissue}", "tissue-{n}"))
    yield Path("zygote backup", TENFOLD, command("backup", "backup-{n}"))
    # These add to the site, so they come last.
    yield Path("fork at the first prompt", SAME, partial(post, "prompts/{first_prompt}/fork/"))
    yield Path("zygote fork", SAME, command("fork", "{old}", "--after", "1"))
    fork = partial(post, "prompts/{last_prompt}/fork/")
    yield Path("fork at the last prompt", TENFOLD, fork)
    yield Path("decompose", TENFOLD, lambda world, copy: world.user.delete(f"organisms/{copy['id']}/"), fork)
    yield Path("import", TENFOLD, import_, partial(read, "organisms/{old}/export/"))
    yield Path("save a tissue of 500 or 5,000 nodes", TENFOLD, new_tissue)


def least_costs(path: Path, worlds: list[World]) -> list[Cost]:
    """The sites take turns. The least of a few tries leaves out first imports, and the server's own timed work."""
    tries: list[list[Cost]] = []
    while len(tries) < 2 or (len(tries) < MOST_REPEATS and sum(costs[-1].ms for costs in tries) < ENOUGH_MS):
        tries.append([path.cost(world) for world in worlds])
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*tries, strict=True)]


def report(figures: Figures, path: Path, worlds: list[World]) -> None:
    """Shows the largest growth among time, queries and steps, or one that misses its bound."""
    usual, large = least_costs(path, worlds)
    growths = [(big + floor) / (small + floor) for small, big, floor in zip(usual, large, FLOOR, strict=True)]
    growth, most = max(zip(growths, path.most, strict=True), key=lambda pair: (pair[0] > pair[1], pair[0]))
    pairs = zip(usual, large, ("ms", "queries", "steps"), strict=True)
    detail = "; ".join(f"{small:,.0f} and {big:,.0f} {unit}" for small, big, unit in pairs if big)
    figures.at_most(path.name, growth, most, detail=detail)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--postgres", action="store_true", help="with Redis, in place of SQLite")
    options, figures = parser.parse_args(), Figures()
    with ExitStack() as stack:
        hold, worlds = stack.enter_context, []
        model = hold(scripted_model("benchmarks.world:play"))
        services = [hold(Postgres()), hold(Redis())] if options.postgres else None
        for size in SIZES:
            env = {"PYTHONDONTWRITEBYTECODE": ""} | (on_many_machines(*services) if services else {})
            worlds.append(World(hold(Product(hold(tempfile.TemporaryDirectory()), **env)), model.url, size))
        for path in paths():
            if not options.words or any(word in path.name for word in options.words):
                report(figures, path, worlds)
        assert not any("Traceback" in world.product.log for world in worlds), worlds[-1].product.log
    figures.exit()


if __name__ == "__main__":
    main()
