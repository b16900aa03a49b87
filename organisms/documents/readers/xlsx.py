"""XLSX: each sheet as a table under its name. Dates are written as in ISO 8601, and numbers are not rounded."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial

from organisms.documents.readers.faults import check_length
from organisms.documents.readers.office import Element, Package, attribute
from organisms.documents.readers.tables import Row, table

BUILT_IN_FORMATS = {
    **dict.fromkeys((9, 10), "0%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 32), *range(34, 37), *range(50, 59)), "ymd"),
    **dict.fromkeys((*range(18, 22), 32, 33, 45, 47), "h:mm"),
    46: "[h]:mm",
}
DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general', re.IGNORECASE)
ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
DAY = 86_400

type Writer = Callable[[float], str]


def read_xlsx(package: Package) -> str:
    book = package.tree(package.main)
    cells, parts = Cells(package, book), package.related(package.main, "worksheet")
    sheets, length = [], 0
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        if (part := parts.get(attribute(sheet, "id"))) and (text := table(_from_first_column(cells.rows(part)))):
            hidden = "" if sheet.get("state", "visible") == "visible" else " (hidden)"
            sheets.append(f"## {sheet.get('name')}{hidden}\n\n{text}")
            check_length(length := length + len(text))
    return "\n\n".join(sheets)


def _from_first_column(rows: Iterator[dict[int, str]]) -> Iterator[Row]:
    """Without the columns that are empty all the way down, such as a margin at the left."""
    filled, length = [], 0
    for row in filter(None, rows):
        filled.append(row)
        check_length(length := length + sum(map(len, row.values())) + 3 * len(row))
    columns = sorted(set().union(*filled))
    for row in filled:
        yield [row.get(column, "") for column in columns]


class Cells:
    def __init__(self, package: Package, book: Element) -> None:
        self.package = package
        shared = package.related(package.main, "sharedStrings").values()
        self.strings = [_string(item) for part in shared for item in package.stream(part, "si")]
        from_1904 = attribute(book.find("{*}workbookPr"), "date1904") in ("1", "true")
        epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        self.writers: dict[str, Writer] = {}
        for styles in package.trees("styles"):
            own = {
                int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/{*}numFmt")
            }
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                number = int(style.get("numFmtId", 0))
                self.writers[str(index)] = _writer(own.get(number) or BUILT_IN_FORMATS.get(number, ""), epoch)

    def rows(self, part: str) -> Iterator[dict[int, str]]:
        for row in self.package.stream(part, "row"):
            cells, column = {}, 0
            for cell in row:
                column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
                if len(cell) and (text := self.text(cell)):
                    cells[column] = text
            yield cells

    def text(self, cell: Element) -> str:
        kind, last = cell.get("t", "n"), cell[-1]
        if kind == "inlineStr":
            return _string(last)
        if not (value := last.text if last.tag.endswith("}v") else cell.findtext("{*}v")):
            formula = kind != "str" and cell.findtext("{*}f")  # a program wrote it, and nothing has worked it out
            return f"={formula}" if formula else ""
        if kind == "s":
            return self.strings[int(value)]
        if kind == "n":
            return self.writers.get(cell.get("s", "0"), _number)(float(value))
        return ("TRUE" if value == "1" else "FALSE") if kind == "b" else value


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _string(item: Element) -> str:
    """Without the phonetic guides that Japanese Excel adds."""
    text = "".join([run.text or "" for run in item.iter("{*}t") if not run.getparent().tag.endswith("rPh")])
    return ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _writer(code: str, epoch: datetime) -> Writer:
    code = DECORATION.sub("", code).partition(";")[0].lower()
    if "%" in code:
        return lambda value: _number(value * 100) + "%"
    if re.fullmatch("00+", code):  # a postcode, or an article's number
        return lambda value: _number(value).zfill(len(code))
    if "y" in code or "d" in code or "mmm" in code:
        return partial(_date, epoch)
    if "h" not in code and "s" not in code:
        return _number
    # Unless its hours are in brackets, a time that is past a year is a moment whose date is not shown.
    return lambda days: _date(epoch, days) if days > 366 and "[" not in code else _duration(days)


def _number(value: float) -> str:
    """Excel shows 15 digits; the rest is the noise of binary fractions."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"


def _date(epoch: datetime, days: float) -> str:
    if epoch.year == 1899 and days < 60:  # Excel counts a 29 February 1900
        days += 1
    try:
        return str(epoch + timedelta(seconds=round(days * DAY))).removesuffix(" 00:00:00")
    except OverflowError:
        return _number(days)


def _duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * DAY), 60)
    return f"{'-' * (days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
