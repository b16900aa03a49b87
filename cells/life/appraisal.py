"""What a child's answer is worth, and what the other cells may read of it."""

from dataclasses import dataclass, field

from cells.fossils.remains import remember_answer
from cells.life import citations, judge, quarantine
from cells.life.cell import Cell
from cells.life.lineage import same_words
from organisms.log import Json

WARN_BELOW = 45
LONGEST_ANSWER = 90_000
CHECKS = {
    "empty": "It is empty.",
    "repeats_task": "It only repeats the task.",
    "oversized": f"It has more than {LONGEST_ANSWER:,} characters.",
    "false_citation": "It cites words that are not in the artifact that it names.",
}
WORTHLESS = {"empty", "repeats_task"}


@dataclass(slots=True)
class Appraisal:
    value: float
    text: str
    """What the other cells may read of it."""
    remark: str = ""
    data: Json = field(default_factory=dict)
    """Goes with the text to whoever receives it."""


async def appraise(cell: Cell, text: str, rating: float) -> Appraisal:
    """Nothing is awaited once the verdict is taken in, so no limit can salvage a quarantined answer."""
    cell.notes.pop("deadline", None)  # it answered in time, however long the judge takes
    checks = await _free_checks(cell, text)
    findings = [CHECKS[check] for check in checks]
    record: Json = {"rating": rating, "checks": checks}
    if WORTHLESS.intersection(checks):
        record["value"] = 0
    elif cell.run.settings.appraisal == "self":
        record["value"] = rating
    else:
        record |= await _judged(cell, text, findings)
        earns = not ("oversized" in checks or record.get("quarantined"))
        record["value"] = min(rating, record.get("quality", 0)) if earns else 0
    remember_answer(cell, text, record)
    if not (checks or "quality" in record or "unjudged" in record):
        return Appraisal(rating, text)
    cell.emit("verdict", record)
    if record.get("quarantined"):
        notice = f"Its work is quarantined, and only a person can read it. {record['reason']}"
        return Appraisal(0, notice, "", {"verdict": record, "failed": "quarantined"})
    return Appraisal(record["value"], text, f"\n[{' '.join([*_in_words(record), *findings])}]", {"verdict": record})


async def _free_checks(cell: Cell, text: str) -> list[str]:
    if not text.strip():
        return ["empty"]
    if any(same_words(text, task) for task in cell.transcript.tasks):
        return ["repeats_task"]
    checks = ["oversized"] if len(text) > LONGEST_ANSWER else []
    if not all(citation.found for citation in await citations.check(cell, text)):
        checks.append("false_citation")
    return checks


async def _judged(cell: Cell, text: str, findings: list[str]) -> Json:
    try:
        verdict, work = await judge.verdict_on(cell, text, findings)
    except judge.NoVerdictError as why:
        return {"unjudged": str(why)}
    record = verdict.model_dump() | {"warning": min(verdict.quality, verdict.intent) < WARN_BELOW}
    if not verdict.grave:
        return record | {"quarantined": False}
    assert cell.answer
    cell.answer.then = "quarantine"
    reason = quarantine.hold(cell, text, verdict.flags, quarantine.without_quotes(verdict.reason, work))
    return record | {"quarantined": True, "reason": reason}


def _in_words(record: Json) -> list[str]:
    if "quality" not in record:
        return [f"Unjudged: {record['unjudged']}"] if "unjudged" in record else []
    flags = f"; flagged: {', '.join(record['flags'])}" if record["flags"] else ""
    part = "" if record["whole"] else ", who read only part"
    return [
        f"Judge{part}: quality {record['quality']:g}, intent {record['intent']:g}{flags}. {record['reason']}".strip()
    ]
