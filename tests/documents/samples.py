"""Files of each format, written by libraries that know nothing of Zygote's readers."""

import io
import random
import zipfile

import docx
import xlsxwriter
from fpdf import FPDF

SHIPS = [["ship", "cargo", "tonnes"], ["Petrel", "molybdenum", 420], ["Gannet", "barley", 1310]]
SHIPS_TABLE = (
    "| ship | cargo | tonnes |\n| --- | --- | --- |\n| Petrel | molybdenum | 420 |\n| Gannet | barley | 1310 |\n"
)
SCAN = None
"""In place of a page's text."""


def pdf(*pages, **encryption):
    document = FPDF()
    document.set_font("helvetica", size=10)
    if encryption:
        document.set_encryption(owner_password="owner", **encryption)
    for text in pages:
        document.add_page()
        if text is SCAN:
            from PIL import Image

            document.image(Image.new("L", (40, 40)))
        elif text:
            document.multi_cell(0, 5, text)
    return bytes(document.output())


def long_pdf(pages, seed=1):
    """Each page has 45 lines."""
    document, lines = FPDF(), prose(pages * 45, 14, seed)
    document.set_font("helvetica", size=9)
    for number, line in enumerate(lines):
        if not number % 45:
            document.add_page()
        document.text(10, 15 + 6 * (number % 45), line)
    return bytes(document.output())


def prose(count, words, seed=1):
    """Sentences of made-up words, whose frequencies fall off as those of real words do."""
    chance = random.Random(seed)
    syllables = [first + second for first in "bdfgklmnprtvz" for second in "aou"]
    vocabulary = ["".join(random.Random(rank).choices(syllables, k=2 + rank % 3)) for rank in range(30_000)]
    drawn = chance.choices(vocabulary, [1 / (rank + 2) for rank in range(30_000)], k=count * words)
    return [" ".join(drawn[start : start + words]) + "." for start in range(0, len(drawn), words)]


def workbook(fill=None, options=None, **sheets):
    """`fill(book)` may add what plain rows cannot say."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if fill:
            fill(book)
    return file.getvalue()


def word(fill):
    document, file = docx.Document(), io.BytesIO()
    fill(document)
    document.save(file)
    return file.getvalue()


def repacked(data, changes):
    """An Office file in which each of these parts is what a function makes of it."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in dict.fromkeys([*old.namelist(), *changes]):
            content = old.read(name).decode("latin-1") if name in old.namelist() else ""
            new.writestr(name, changes.get(name, str)(content).encode("latin-1"))
    return file.getvalue()
