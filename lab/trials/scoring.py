"""From an answer to a score between 0 and 1."""

import math
import re
import unicodedata
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from accounts.errors import Refusal
from cells.life import digest
from cells.life.citations import CITATION
from cells.scripts import run_snippet
from lab.models import Task, Trial
from lab.trials.number_parser import Number, find_numbers
from organisms.text import clean, preview

Scorer = Literal["exact", "contains", "number", "script", "judge"]

FINAL = re.compile(r"(?:^|\n|\. )[ \t>#*_-]{0,12}(?:final )?answer[*_ ]{0,4}:[*_\s]{0,12}([^\n]+)", re.IGNORECASE)
UNCHECKED_CITATION = re.compile(
    r"\[\[ *(?:web|doc|result)\.[\w.-]{1,300}+(?:(?!\[\[).){0,4000}?(?:\]\]|\Z)", re.DOTALL | re.IGNORECASE
)
"""A citation that the runtime does not recognise: it has no quote or other quotation marks, or was truncated."""
LINK = re.compile(r"(?<=\]\()https?://(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}|https?://[^\s<>]+")
ADDRESS_LIKE = re.compile(r"\w[./:]+\w")
FOOTNOTE_MARKER = re.compile(r"\[\^?\d{1,3}(?: ?[,-] ?\d{1,3}){0,20}\]")
SPACED_SCRIPTS_END = "\u0e00"
"""Thai, Chinese and Japanese, which put no space between words, all come after this."""
JUDGED_CHARACTERS = 60_000
JUDGED_QUOTE_CHARACTERS = 10_000


class Mark(NamedTuple):
    score: float | None
    remark: str = ""


class Judgement(BaseModel):
    score: float = Field(ge=0, le=1, allow_inf_nan=False)
    reason: str = ""


def plain(text: str) -> str:
    """Apart from case, spacing, Markdown's emphasis and the shape of quotes."""
    text = unicodedata.normalize("NFKC", text).casefold().translate({0x2018: "'", 0x2019: "'", 0x2212: "-"})
    return " ".join(re.sub(r"\*\*|`|^\*(?=\w)|(?<=\w)\*$", "", text.strip()).split())


def bare(text: str) -> str:
    return plain(text).strip("\"'“” ").rstrip(".!\"'” ") or plain(text)


def final_line(answer: str) -> str | None:
    """What follows the last "Answer:"."""
    return found[-1] if (found := FINAL.findall(answer)) else None


def strip_citations(answer: str) -> str:
    """Removes citation markup, whose quotes are a source's words and not the answer's."""
    for pattern in (CITATION, UNCHECKED_CITATION):
        # `split` puts the pattern's groups between the pieces of text.
        first, *rest = pattern.split(answer)[:: pattern.groups + 1]
        pieces = [first]
        for piece in rest:
            pieces[-1] = pieces[-1].rstrip(" ")
            pieces.append(f" {piece}" if piece[:1].isalnum() else piece)
        answer = "".join(pieces)
    return answer


def margin(tolerance: str, expected: float) -> float:
    return abs(expected) * float(tolerance[:-1]) / 100 if tolerance.endswith("%") else float(tolerance or 0)


def by_rule(task: Task, answer: str) -> Mark:
    if strip_citations(task.expected) == task.expected:
        answer = strip_citations(answer)
    if task.scorer == "number":
        return _score_number(task, LINK.sub("", answer))
    if task.scorer == "contains" and not ADDRESS_LIKE.search(task.expected):
        answer = LINK.sub("", answer)
    final = final_line(answer)
    if task.scorer == "exact":
        return Mark(float(bare(task.expected) in (bare(answer), final and bare(final))))
    return Mark(float(_contains(plain(final or answer), bare(task.expected))))


def _score_number(task: Task, answer: str) -> Mark:
    # A bracketed number is a footnote marker, unless the answer has no other number.
    number = _find_answer_number(FOOTNOTE_MARKER.sub(" ", answer)) or _find_answer_number(answer)
    if number is None:
        return Mark(0, "The answer has no number.")
    asks_for_scale = number.scale_word and re.search(rf"\b(?:in|many) {number.scale_word}", task.text, re.IGNORECASE)
    expected = float(task.expected)
    values = [number.value, number.unscaled_value] if asks_for_scale else [number.value]
    value = min(values, key=lambda each: abs(each - expected))
    reach = margin(task.tolerance, expected) + 4 * math.ulp(expected)
    return Mark(float(abs(value - expected) <= reach), f"Read as {value:.15g}.")


def _find_answer_number(answer: str) -> Number | None:
    """The first number of the last "Answer:" line, or else the last number of `answer`."""
    return next(iter(find_numbers(final_line(answer) or "") or find_numbers(answer)[-1:]), None)


def _contains(text: str, wanted: str) -> bool:
    """As whole words, so that "no" is not found in "know", nor "12" in "12.5"."""
    first, last = (end.isalnum() and end < SPACED_SCRIPTS_END for end in (wanted[:1], wanted[-1:]))
    before = rf"(?<![^\W{SPACED_SCRIPTS_END}-\uffff])" * first + r"(?<!\d[.,])" * wanted[:1].isdigit()
    after = rf"(?![^\W{SPACED_SCRIPTS_END}-\uffff])" * last + r"(?![.,]\d)" * wanted[-1:].isdigit()
    return bool(re.search(before + re.escape(wanted) + after, text))


async def by_script(trial: Trial, task: Task, answer: str) -> Mark:
    inputs = {"task": task.text, "expected": task.expected, "answer": strip_citations(answer), "raw_answer": answer}
    try:
        value = await run_snippet(task.script or trial.script, inputs, trial.owner_id)
    except Refusal as refusal:
        return Mark(None, f"The scoring script failed. {clean(refusal.detail)}")
    match value:
        case int() | float() if 0 <= value <= 1:
            return Mark(float(value))
        case [int() | float() as score, str() as remark] if 0 <= score <= 1:
            return Mark(float(score), clean(preview(remark, 2000)))
    return Mark(None, f"The scoring script must end in True, False or a number from 0 to 1, not {value!r:.100}.")


def judges_brief(task: Task, answer: str) -> str:
    """Says nothing of who answered."""
    quotes = [f'{slug}: "{quote}"' for slug, quote in dict.fromkeys(CITATION.findall(answer))]
    parts = {
        "task": task.text,
        "reference": task.expected,
        "answer": digest.cut([strip_citations(answer)], JUDGED_CHARACTERS),
        "sources_cited_by_answer": quotes and digest.cut(quotes, JUDGED_QUOTE_CHARACTERS),
    }
    return "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in parts.items() if text)


def by_judge(reply: str) -> Mark:
    try:
        judgement = Judgement.model_validate_json(reply)
    except ValidationError:
        return Mark(None, f"The judge gave no score from 0 to 1: {preview(reply)}")
    return Mark(judgement.score, clean(judgement.reason))
