"""A trial's runs as CSV."""

import csv
import io
import re

from lab.models import Trial
from lab.trials.report import run_shape, runs_of
from lab.trials.shapes import TrialRun

COLUMNS = [name for name in TrialRun.model_fields if name != "id"]
FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n']")
REREAD = re.compile(r"0\d+|\d{16,}|\d+[eE][+-]?\d+|\d+([/:-]\d+)+")
"""What a spreadsheet would change into another number, or a date."""
NEGATIVE = re.compile(r"-\d{1,12}(\.\d+)?")


def as_text(value: object) -> object:
    """A leading apostrophe is a spreadsheet's own mark for text."""
    risky = (
        isinstance(value, str) and (FORMULA.match(value) or REREAD.fullmatch(value)) and not NEGATIVE.fullmatch(value)
    )
    return f"'{value}" if risky else value


def as_csv(trial: Trial) -> bytes:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for run in runs_of(trial).iterator():
        row = run_shape(run).model_dump(mode="json")
        writer.writerow(as_text(row[name]) for name in COLUMNS)
    return sheet.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for a local code page
