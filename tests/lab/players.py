"""A scripted model that plays the roles of an evolution. An idea carries its worth in its text, as in `worth=0.62`."""

import json
import random
import re
from zlib import crc32

from tests.support.scripted import Reply

WORDS = [
    "tidal", "canal", "sponge", "gate", "terrace", "pump", "cistern", "reed", "levee", "oyster", "roof", "garden",
    "barge", "sluice", "gravel", "kelp", "cellar", "plaza", "dune", "culvert", "willow", "siphon", "quay", "marsh",
    "porous", "floating", "shared", "raised", "folding", "solar", "buried", "rented", "mobile", "woven", "stepped",
]  # fmt: skip


def part(request, name):
    found = re.search(rf"<{name}>\n(.*?)\n</{name}>", request.task, re.DOTALL)
    return found and found[1]


def worth(text):
    return float(re.search(r"worth=([\d.]+\d)", text)[1])


def schema_of(request):
    return request.body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})


def role_of(request):
    if fields := schema_of(request):
        return "judge" if "scores" in fields else "referee"
    return "crossbreeder" if part(request, "idea_a") else "mutator" if part(request, "idea") else "generator"


def breeders(seed=0, delay=0):
    dice = random.Random(seed)

    def idea(around):
        value = min(max(dice.gauss(around, 0.09), 0.01), 0.99)
        return f"{' '.join(dice.choices(WORDS, k=14)).capitalize()}, worth={value:.3f}"

    def text(request):
        match role_of(request):
            case "judge":
                judged = part(request, "idea")
                scores = dict.fromkeys(schema_of(request)["scores"]["properties"], worth(judged))
                return json.dumps({"criticism": f"Flaw {crc32(judged.encode())} is not addressed.", "scores": scores})
            case "referee":
                first, second = worth(part(request, "idea_a")), worth(part(request, "idea_b"))
                return json.dumps({"reason": "It is worth more.", "winner": "A" if first >= second else "B"})
            case "crossbreeder":
                return idea(max(worth(part(request, "idea_a")), worth(part(request, "idea_b"))))
            case "mutator":
                return idea(worth(part(request, "idea")) + 0.01)
        return idea(0.4)

    return lambda request: Reply(text(request), delay=delay)


def sums(count):
    return [{"text": f"What is {n} + {n}?", "expected": 2 * n} for n in range(1, count + 1)]


def doubled(request):
    return 2 * int(re.search(r"What is (\d+)", request.task)[1])


def learner(request):
    """Adds well only if its prompt says CHECK, which a mutator that is shown a failure thinks of."""
    if prompt := part(request, "prompt") or part(request, "prompt_a"):
        shown = "Answered" in request.task
        return f"{prompt}\n{'CHECK each sum' if shown else 'Be brief'} ({crc32(request.task.encode()) % 1000})."
    return f"Answer: {doubled(request) + ('CHECK' not in request.system)}"
