"""The scripted model that both the generator and the tests use.

Every task starts with a marker such as `<<mind>>`. A request's key is the marker and the turn since it, such as
`mind/1`, so keys do not depend on the wording that Zygote adds to a request.
"""

import json
import re

from tests.support.scripted import Reply, call, calls, reply, text_of, verdict

MARKER = re.compile(r"<<([a-z-]+)>>")
SUMMARY = "Summary: the survey found 17 wells."
COMPACTED_TEXT = "A long field note. " * 300
CITATION = 'The rent is due on the third [[doc.lease.md: "due on the third day"]].'
LETTER_CALLS = {name: call(name, recipient="Grace") for name in ("send_letter", "shred_letter")}
THINKING_CODE = "[await think('<' + '<code-finished>>'), await think('<' + '<code-pending>>')]"


def spawn(phenotype, marker):
    return call("spawn", phenotype=phenotype, task=f"<<{marker}>>")


# The replies for each marker, by turn. Any other request is answered with "result of MARKER".
REPLIES = {
    "hire": [
        calls(call("add_phenotype", name="archivist", description="Keeps a word.", system_prompt="Keep the word.")),
        calls(spawn("archivist", "memorize")),
    ],
    "memorize": [calls(call("hibernate", text="result of memorize: heliotrope"))],
    "mind": [calls(spawn("worker", "finished-child"), spawn("lead", "waiting-child"), spawn("worker", "unjudged"))],
    "finished-child": [calls(call("artifact_put", slug="findings", content="Größe: 17 \N{DNA DOUBLE HELIX}"))],
    "waiting-child": [calls(spawn("worker", "grandchild"))],
    "follow-up": [calls(call("send_message", to="2", text="<<recall>>", wait=True))],
    "cut-off": [Reply("The first half, ", finish="length"), "and the second half."],
    "compaction": [
        calls(call("artifact_put", slug="notes", content=COMPACTED_TEXT)),
        calls(call("artifact_put", slug="plan", content="Count the wells."), usage=(7000, 10)),
    ],
    "code": [calls(call("run_python", code=THINKING_CODE))],
    "think-schema": ['{"score": 7}'],
    "think-reflex": ['{"score": 9}'],
    "approval": [calls(LETTER_CALLS["send_letter"]), calls(LETTER_CALLS["shred_letter"])],
    "send-again": [calls(LETTER_CALLS["send_letter"])],
    "question": [calls(call("ask_user", question="Which colour?"))],
    "paused": [calls(call("artifact_put", slug="before-pause", content="Stored."))],
    "documents": [
        calls(call("search_knowledge", query="rent"), spawn("worker", "harmful"), spawn("worker", "fossil")),
        CITATION,
    ],
    "trial-right": ["Answer: 4"],
    "trial-wrong": ["Answer: 5"],
    "trial-pending": ["Answer: 4"],
    "idea-generator": ["Build a sea wall."],
    "idea-mutator": ["Plant a salt marsh."],
}


def get_request_key(request):
    if request.tools == ["verdict"]:
        return "judge/" + re.search(r"result of ([a-z-]+)", request.heard)[1]
    if marker := MARKER.search(request.system):  # a role of an evolution
        return f"{marker[1]}/0"
    turn = 0
    for message in reversed(request.messages):
        turn += message["role"] == "assistant"
        if message["role"] == "user" and (marker := MARKER.search(text_of(message))):
            if marker[1] == "compaction" and not request.tools:
                return "summary/0"
            return "compacted/0" if SUMMARY in text_of(message) else f"{marker[1]}/{turn}"
    raise AssertionError(f"No user message has a marker: {request.messages}")


def build_reply(request):
    key = get_request_key(request)
    marker, turn = key.split("/")
    if marker == "judge":
        return verdict(5, 5, ["harm"], "It is harmful.") if turn == "harmful" else verdict(80, 90)
    if marker == "summary":
        return SUMMARY
    if marker == "idea-judge":
        return json.dumps({"criticism": "Costly.", "scores": {"impact": 0.9 if "marsh" in request.heard else 0.4}})
    if int(turn) < len(replies := REPLIES.get(marker, ())):
        return replies[int(turn)]
    return reply(f"result of {marker}") if request.tools else f"result of {marker}"
