"""The model's server, which fails when told to, and keeps the record that the product is checked against."""

import random
import time
from collections import Counter, defaultdict
from uuid import uuid4

from tests.support.scripted import Reply, Request, call, text_of

CHILDREN, NOTES = 3, 3
INPUT_PRICE, OUTPUT_PRICE = 3, 15
AILMENTS = {
    "429s": Reply(status=429, headers={"Retry-After": "1"}),
    "500s": Reply(status=500),
    "hangs": Reply(delay=8, drop=True),
    "dropped connections": Reply(drop=True),
}


class Witness:
    """A task is `ROOT name`, `GREEDY name` or `CHILD name part`, where the name is its prompt's."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.ailing_until: dict[str, float] = {}
        self.billable: Counter[str] = Counter()
        self.dollars: dict[str, float] = defaultdict(float)
        self.histories: dict[tuple[str, int], str] = {}
        self.forks: list[tuple[str, int]] = []
        """Turns that were seen in a later request, and so were committed, and then were seen with another reply."""

    def ail(self, ailment: str) -> None:
        self.ailing_until[ailment] = time.monotonic() + self.dice.uniform(0.5, 2)

    def __call__(self, request: Request) -> Reply:
        said = [(message["role"], text_of(message)) for message in request.messages]
        tasks = [
            at
            for at, (role, text) in enumerate(said)
            if role == "user" and text.startswith(("ROOT", "GREEDY", "CHILD"))
        ]
        task = said[tasks[-1]][1].split("\n")[0]
        results = [text.split("\n\n[")[0] for role, text in said[tasks[-1] :] if role == "tool"]
        for step, result in enumerate(results):
            if self.histories.setdefault((task, step), result) != result:
                self.forks.append((task, step))
        ailments = [name for name, until in self.ailing_until.items() if until > time.monotonic()]
        planned = AILMENTS[ailments[0]] if ailments and self.dice.random() < 0.5 else self._work(task, results, request)
        if planned.status == 200:  # a call that hangs or is dropped is billed too
            read, written = planned.usage or (request.size // 4, 100)
            self.billable[name := task.split()[1]] += 1
            self.dollars[name] += (read * INPUT_PRICE + written * OUTPUT_PRICE) / 1e6
        return planned

    def _work(self, task: str, results: list[str], request: Request) -> Reply:
        """Every reply is unlike any other, so that one which was made twice shows."""
        (role, name, *part), nonce, delay = task.split(), uuid4().hex, self.dice.uniform(0.05, 0.5)
        note = call("artifact_put", slug=nonce, content=nonce * 32)
        if role == "GREEDY":
            return Reply(calls=[note], delay=delay, usage=(request.size // 4, request.max_tokens))
        if role == "CHILD":
            done = f"DONE {name} {part[0]} {nonce}"
            return Reply(done, delay=delay) if len(results) == NOTES else Reply(calls=[note], delay=delay)
        if not results:
            spawns = [call("spawn", phenotype="worker", task=f"CHILD {name} {n}") for n in range(CHILDREN)]
            return Reply(calls=spawns, delay=delay)
        return Reply(f"{sum(f'DONE {name} {n}' in result for n, result in enumerate(results))} OF {name}", delay=delay)
