"""Checks tasks, wherever they came from, and settles how each is scored."""

import math
import re
from collections.abc import Sequence
from typing import get_args

from accounts.errors import Invalid, Refusal
from cells.scripts import check_code
from genome.faults import quoted, unknown
from lab.models import Task
from lab.trials.number_parser import SCALE_WORD, parse_number
from lab.trials.scoring import Scorer, plain
from organisms.log import Json
from organisms.text import clean

LONGEST = {"text": 100_000, "expected": 20_000, "scorer": 100, "tolerance": 30, "script": 100_000}
MOST_FAULTS = 10
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[,. '])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?", re.ASCII)
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}", re.ASCII)
DECIMAL_COMMA = re.compile(r"[+-]?[\d.]+,(\d{1,2}|\d{4,})%?", re.ASCII)


def checked_tasks(given: Sequence[Json], scorer: str | None, script: str) -> list[Task]:
    tasks, faults = [], []
    # Where other numbers have a decimal comma, the point in 1.234 may be there to group thousands.
    commas = any(
        DECIMAL_COMMA.fullmatch(str(fields.get(name))) for fields in given for name in ("expected", "tolerance")
    )
    for number, fields in enumerate(given, 1):
        try:
            tasks.append(task := _task(number, fields, scorer, script))
            if commas and task.scorer == "number":
                _refuse_ambiguous(str(fields["expected"]).strip(), ".")
        except ValueError as error:
            faults.append(f"{fields.get('place') or f'Task {number}'}: {error}")
            if len(faults) == MOST_FAULTS:
                break
    if faults:
        raise Invalid({"tasks": faults})
    return tasks


def check_script(code: str) -> None:
    try:
        if code:
            check_code(code, ("task", "expected", "answer", "raw_answer"))
    except Refusal as refusal:
        raise ValueError(f"The script cannot run. {refusal.detail}") from None


def _task(number: int, fields: Json, usual_scorer: str | None, usual_script: str) -> Task:
    task = Task(number=number, **{name: _text(fields, name) for name in LONGEST})
    if not task.text:
        raise ValueError("The task is empty.")
    task.scorer = plain(task.scorer).rstrip(".") or usual_scorer or _fitting_scorer(task, usual_script)
    if task.scorer not in get_args(Scorer):
        raise ValueError(unknown("scorer", task.scorer, get_args(Scorer)))
    if task.scorer == "script":
        if not (task.script or usual_script):
            raise ValueError("It is scored by a script, and there is none.")
        check_script(task.script)
    elif task.scorer != "judge" and not plain(task.expected):
        raise ValueError(f"The scorer {task.scorer} needs an expected answer.")
    if task.scorer == "number":
        task.expected = _required_number(task.expected.removesuffix("%"), "expected answer")
        if amount := task.tolerance.removesuffix("%"):
            task.tolerance = _required_number(amount, "tolerance").lstrip("-") + task.tolerance[len(amount) :]
    return task


def _text(fields: Json, name: str) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict):
        raise ValueError(f"Its {name} must be text or a number.")
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > LONGEST[name]:
        raise ValueError(f"Its {name} has more than {LONGEST[name]:,} characters.")
    return clean(text).strip()


def _fitting_scorer(task: Task, usual_script: str) -> Scorer:
    if task.script or usual_script:
        return "script"
    if task.tolerance or _number(task.expected) or _has_scale_word(task.expected):
        return "number"
    return "contains" if task.expected else "judge"


def _has_scale_word(text: str) -> bool:
    """True for "3.2 million". "9/11" and "3M" may be names, so by default they are matched as text."""
    return bool(re.search(SCALE_WORD, text, re.IGNORECASE)) and parse_number(text) is not None


def _required_number(text: str, what: str) -> str:
    if number := _number(text):
        return number
    if (value := parse_number(text)) is None:
        raise ValueError(f"The {what} {quoted(text)} is not a number.")
    return f"{value:.17g}" if value.is_integer() else repr(value)


def _refuse_ambiguous(written: str, mark: str) -> None:
    if mark in written and AMBIGUOUS.fullmatch(written):
        whole, decimal = written.replace(mark, ""), written.replace(mark, ".")
        raise ValueError(f"{quoted(written)} could be {whole} or {decimal}. Write {whole}, or {decimal}0.")


def _number(text: str) -> str | None:
    """As Python writes it, from the ways in which people and spreadsheets do."""
    written = re.sub("[$€£]", "", plain(text)).strip()
    _refuse_ambiguous(written, ",")
    if not PLAIN.fullmatch(written):
        if grouped := GROUPED.fullmatch(written):
            written = written.replace(grouped["group"], "")
        written = written.replace(",", ".")
    return written.removeprefix("+") if PLAIN.fullmatch(written) and math.isfinite(float(written)) else None
