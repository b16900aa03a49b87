"""Events as lines of plain text."""

import re
from collections import defaultdict
from typing import Any

Json = dict[str, Any]

# Controls can move the cursor, retitle the window or set the clipboard; the others reorder what is shown.
UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LONGEST_VALUE = 160
SENTENCES = {
    "prompt_queued": "{payer} asks: {text}",
    "prompt_held": "held: {detail}",
    "prompt_released": "queued again",
    "prompt_started": "started",
    "prompt_resumed": "resumed",
    "prompt_paused": "paused ({reason}): {detail}",
    "prompt_closing": "reached its {reason} limit; writing a partial answer",
    "prompt_finished": "{status} {answer}{error}",
    "cell_boot": "boots as {phenotype}",
    "cell_spawned": "spawned by #{parent} as {phenotype}, with {energy} energy: {task}",
    "cell_state": "is {state}",
    "cell_death": "ends ({cause}) {detail}",
    "llm_turn": "{model}: {input_tokens} tokens in, {output_tokens} out, {cost_usd}",
    "tool_call": "calls {tool} {arguments} {refused}",
    "signal": "hears {subject}: {text}",
    "progress": "notes: {text}",
    "biomass": "earns {amount} energy from #{from}",
    "model_retry": "tries again in {seconds} s: {detail}",
    "model_fallback": "uses {used} in place of {wanted}",
    "request_opened": "awaits the user: {tool} {arguments} {text}",
    "request_closed": "is told: {outcome} {text}",
    "verdict": "is valued at {value}. {reason}",
    "document_added": "is given {name}",
    "document_ready": "has read {name} as {slug}",
    "document_failed": "cannot read {name}: {error}",
    "artifact_put": "writes {slug}",
    "phenotype_added": "invents {name}: {description}",
}


def harmless(text: str) -> str:
    """Keeps tabs and line breaks."""
    return UNSAFE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def one_line(value: object) -> str:
    text = f"{round(value, 1):g}" if isinstance(value, float) else str(value)
    text = " ".join(text[: 4 * LONGEST_VALUE].split())
    return harmless(text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 3] + "...")


def money(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 or round(usd, 2) == usd else f"${usd:.4f}"


def sentence(event: Json) -> str:
    data = {name: one_line(value) for name, value in event["data"].items() if value is not None}
    if "cost_usd" in data:
        data["cost_usd"] = money(event["data"]["cost_usd"])
    if "refused" in data:
        data["refused"] = f"(refused: {data['refused']})"
    if event["type"] == "cell_spawned" and not (event["data"].get("energy") or data.get("task")):
        return f"starts under #{data['parent']} as {data['phenotype']}"
    if pattern := SENTENCES.get(event["type"]):
        return " ".join(pattern.format_map(defaultdict(str, data)).split())
    return " ".join([one_line(event["type"]), *(f"{one_line(name)}={value}" for name, value in data.items())])


def line(event: Json) -> str:
    return f"{'prompt' if event['cell'] is None else '#' + one_line(event['cell'])} {sentence(event)}"
