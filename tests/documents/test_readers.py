"""Each format, as people really save it, through the real reader process."""

import codecs
import csv
import datetime
import io
import random
import re

import openpyxl
import pypdf
import pytest

from accounts.errors import Refusal
from organisms.documents.readers import MAX_BYTES, capped, read
from tests.documents.samples import SCAN, SHIPS, SHIPS_TABLE, long_pdf, pdf, repacked, word, workbook

CSV = "ship,cargo,tonnes\nPetrel,molybdenum,420\nGannet,barley,1310\n"
FRENCH = "Le gardien du phare était à côté de la jetée, où l'été s'achève déjà. Coût : 12 €.\n"
RUSSIAN = "Смотритель маяка вышел на пенсию весной, и теперь огонь зажигается сам.\n"
JAPANESE = "灯台守は春に引退しました。今では灯りは自動的に点灯します。\n"
CHINESE = "灯塔看守人在春天退休了。现在灯光会自动亮起。这是一个很长的故事。\n"


def refusal(data, name, **options):
    with pytest.raises(Refusal) as caught:
        read(data, name, **options)
    return caught.value


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        *[(RUSSIAN, "cp1251"), (RUSSIAN, "koi8-r"), (JAPANESE, "cp932"), (JAPANESE, "euc-jp"), (CHINESE, "gbk")],
    ],
)
def test_text_reads_alike_in_any_encoding_and_with_any_line_end(text, encoding):
    for end in ("\n", "\r\n", "\r"):
        assert read(f"{text}\n{text}".replace("\n", end).encode(encoding), "notes.txt") == f"{text}\n{text}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    assert read(("A plain line of text.\n" * 20_000 + FRENCH).encode(encoding), "log.txt").endswith(FRENCH)


@pytest.mark.parametrize(
    "saved",
    [
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", "|"),
        CSV.replace(",", " , "),
        "sep=;\r\n" + CSV.replace(",", ";"),
        re.sub(r"\w+", r'"\g<0>"', CSV).replace(",", ", "),
        CSV.replace("\n", ",,\n\n,,,,\n"),
        CSV.rstrip() + "\x1a",
        CSV.replace("Petrel", "\x1b[32mPetrel\x1b[0m").replace("\n", "\r\r\n"),
    ],
)
def test_a_table_reads_alike_with_any_separator(saved):
    assert read(codecs.BOM_UTF8 + saved.encode(), "SHIPS.CSV") == SHIPS_TABLE


def test_a_title_above_the_header_stays_a_title():
    saved = "Harbour log,,\nExported,2026-03-01\n\n" + CSV
    assert read(saved.encode(), "a.csv") == "Harbour log\n\nExported 2026-03-01\n\n" + SHIPS_TABLE
    assert read(f"# Log\nVessel,,Load\n{CSV}".encode(), "a.csv") == "Log\n\nVessel Load\n\n" + SHIPS_TABLE


def test_decimal_commas_are_no_separators():
    assert "| 1,5 | 2,25 |" in read(b"low;high\n1,5;2,25\n3,5;4,75\n", "a.csv")


def test_a_quote_that_is_never_closed_is_named():
    assert "line 2" in refusal(CSV.replace("molyb", '"molyb').encode(), "a.csv").detail
    assert '| "Big" Bertha | 3 |' in read(b'name\tsize\n"Big" Bertha\t3\n', "a.tsv")


def test_any_table_keeps_each_cell_in_its_row_and_column():
    chance = random.Random(5)
    cells = ["a", "b c", "1,5", "x;y", 'say "hi"', "two\nlines", "p|q", "", "007", "日本", "=1+1"]
    for _ in range(60):
        width = chance.randint(2, 6)
        rows = [[f"h{n}" for n in range(width)], *([f"r{n}", *chance.choices(cells, k=width - 1)] for n in range(9))]
        file = io.StringIO()
        csv.writer(file, delimiter=chance.choice(",;\t"), quoting=chance.choice([0, 1])).writerows(rows)
        header, _, *body = read(file.getvalue().encode(), "a.csv").splitlines()
        found = [
            [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in [header, *body]
        ]
        assert found == [[cell.replace("\n", " ") for cell in row] for row in rows]


def test_json_loses_its_escapes_and_none_of_its_digits():
    saved = b'{"name": "caf\\u00e9",\n "price": 1.10, "id": 123456789012345678901234567890, "id": null}\n[1]'
    assert (
        read(saved, "a.json")
        == '{"name": "café", "price": 1.10, "id": 123456789012345678901234567890, "id": null}\n[1]\n'
    )
    records = read(b"[" + b",".join(b'{"n":%d}' % n for n in range(200)) + b"]", "a.json").splitlines()
    assert records[8] == ' {"n": 7},'
    assert "line 2, column 1" in refusal(b'{"a": 1\n"b": 2}', "a.json").detail
    assert refusal(b"[" * 100_000, "a.json").code == "too_deep"


PAGE = """<!doctype html><html><head><meta charset="windows-1252"><title>Tides</title><style>p {}</style></head><body>
<nav><a href="/">Home</a></nav><article><h2>Spring  tides</h2><script>track()</script>
<p>The <b>spring</b> tide at Quillhaven rises <a href="/m">eleven metres</a>, more than anywhere else along this coast,
and moves 10<sup>6</sup> tonnes of water past the café.</p><ul><li>flood<li>ebb</ul><pre>a\n  b</pre>
<table><tr><th>port<th>tide<tr><td rowspan=2>Quillhaven<td>high<tr><td>low</table></article></body></html>""".encode(
    "cp1252"
)


def test_an_uploaded_page_keeps_all_that_it_shows():
    assert read(PAGE, "saved") == (
        "# Tides\n\nHome\n\n## Spring tides\n\nThe spring tide at Quillhaven rises eleven metres, more than anywhere "
        "else along this coast, and moves 10^6 tonnes of water past the café.\n\n- flood\n- ebb\n\n```\na\n  b\n```\n\n"
        "| port | tide |\n| --- | --- |\n| Quillhaven | high |\n| Quillhaven | low |\n"
    )


def test_an_ordered_list_keeps_its_numbers():
    saved = b"<ol start=4><li>w<li value=9>x</ol><ol type=a reversed><li>y<li>z</ol><ul><li Mark=7>u</ul>"
    assert read(saved, "a.html") == "4. w\n9. x\n\nb. y\na. z\n\n- u\n"


def test_a_fetched_page_keeps_its_main_content_and_links():
    text = read(PAGE, "page.html", url="https://tides.example/a")
    assert "[eleven metres](https://tides.example/m)" in text and "Home" not in text
    assert refusal(b"<html><body><div id=app></div><script src=a.js></script>", "a.html").code == "needs_javascript"


def test_a_pdf_keeps_its_page_numbers_and_names_the_pages_that_it_cannot_read():
    text = read(pdf("First words.", "", SCAN, "Last words."), "no-ending")
    assert re.fullmatch(r"\[Page 1\]\nFirst words.\n\n\[Page 3\]\n\[.*scan.*\]\n\n\[Page 4\]\nLast words.\n", text)


def test_a_pdf_that_only_forbids_copying_is_read():
    assert "Open to all" in read(pdf("Open to all", permissions=0), "a.pdf")


def test_what_was_typed_into_a_pdf_form_is_read():
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Keeper:"))), io.BytesIO()
    name, text, number = pypdf.generic.NameObject, pypdf.generic.TextStringObject, pypdf.generic.NumberObject
    field = {"/Subtype": name("/Widget"), "/FT": name("/Tx"), "/T": text("keeper"), "/V": text("Halvorsen")}
    field |= {"/Rect": pypdf.generic.RectangleObject([99, 700, 300, 720]), "/DA": text("/Helv 9 Tf"), "/F": number(4)}
    widget = writer.add_annotation(0, {name(key): value for key, value in field.items()})
    fields = pypdf.generic.ArrayObject([widget.indirect_reference])
    writer.root_object[name("/AcroForm")] = pypdf.generic.DictionaryObject({name("/Fields"): fields})
    writer.write(file)
    assert "Halvorsen" in read(file.getvalue(), "form.pdf")


def test_a_word_file_keeps_its_structure():
    def fill(document):
        document.add_heading("Harbour rules", 1)
        document.add_paragraph("Pay the dues.", style="List Number")
        document.add_paragraph("Keep to the right.", style="List Number")
        document.add_paragraph("Ropes", style="List Bullet")
        table = document.add_table(3, 3)
        for row, cells in zip(table.rows, SHIPS, strict=True):
            for cell, value in zip(row.cells, cells, strict=True):
                cell.text = str(value)
        document.add_comment(document.add_paragraph("CHANGED").runs, "Is this so?")
        document.sections[0].footer.paragraphs[0].text = "Confidential"

    changes = "<w:t>Dues are </w:t></w:r><w:del><w:r><w:delText>9</w:delText></w:r></w:del>"
    changes += "<w:ins><w:r><w:t>12</w:t></w:r></w:ins><w:r>"
    saved = repacked(word(fill), {"word/document.xml": lambda xml: xml.replace("<w:t>CHANGED</w:t>", changes)})
    assert read(saved, "rules.docx") == (
        f"# Harbour rules\n\n1. Pay the dues.\n\n2. Keep to the right.\n\n- Ropes\n\n{SHIPS_TABLE}\n"
        "Dues are 12[^comment0]\n\n[^comment0]: Is this so?\n\nConfidential\n"
    )


def test_clauses_have_the_numbers_that_word_shows():
    def level(depth, shape, text, more=""):
        return f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{shape}"/><w:lvlText w:val="{text}"/>{more}</w:lvl>'

    def instance(id, shape, more=""):
        return f'<w:num w:numId="{id}"><w:abstractNumId w:val="{shape}"/>{more}</w:num>'

    levels = level(0, "upperRoman", "%1.") + level(1, "decimalZero", "%1.%2", "<w:isLgl/>")
    lists = f'<w:abstractNum w:abstractNumId="90"><w:styleLink w:val="Law"/>{levels}</w:abstractNum>'
    lists += '<w:abstractNum w:abstractNumId="91"><w:numStyleLink w:val="Law"/></w:abstractNum>'
    lists += instance(90, 90) + instance(91, 91)
    lists += instance(92, 90, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="8"/></w:lvlOverride>')
    clauses = [(90, 0, "a"), (91, 0, "b"), (90, 1, "c"), (90, 1, ""), (90, 1, "d"), (92, 0, "e"), (92, 0, "f")]

    def fill(document):
        for id, depth, text in [*clauses, (90, 1, "g")]:
            numbered = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
            numbered.get_or_add_numId().val, numbered.get_or_add_ilvl().val = id, depth

    saved = repacked(
        word(fill), {"word/numbering.xml": lambda xml: xml.replace("</w:numbering>", lists + "</w:numbering>")}
    )
    assert read(saved, "a.docx").split("\n\n") == ["I. a", "II. b", "2.01 c", "2.03 d", "VIII. e", "IX. f", "9.01 g\n"]


def test_a_merged_word_cell_is_in_each_of_its_rows():
    def fill(document):
        table = document.add_table(3, 2)
        for (row, column), text in {(0, 0): "port", (0, 1): "tide", (1, 1): "high", (2, 1): "low"}.items():
            table.cell(row, column).text = text
        table.cell(1, 0).merge(table.cell(2, 0)).text = "Quillhaven"

    assert read(word(fill), "a.docx").endswith("| Quillhaven | high |\n| Quillhaven | low |\n")


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}])
def test_a_workbook_reads_like_its_csv(options):
    shifted = [[], ["", "Harbour log"], [], *(["", *row] for row in SHIPS)]
    text = read(workbook(options=options, Ships=SHIPS, Empty=[], Log=shifted), "a.xlsx")
    assert text == f"## Ships\n\n{SHIPS_TABLE}\n## Log\n\nHarbour log\n\n{SHIPS_TABLE}"


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_cells_read_as_people_see_them(options):
    cases = [
        (datetime.date(2026, 3, 1), 14, "2026-03-01"),
        (datetime.datetime(2026, 3, 1, 14, 30), "[$-409]d mmm yy hh:mm", "2026-03-01 14:30:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (datetime.datetime(2026, 3, 1, 14, 30), "h:mm", "2026-03-01 14:30:00"),
        (0.075, "0.0%", "7.5%"),
        (2134, "00000", "02134"),
        (0.1 + 0.2, '#,##0.00 "days";[Red]-0', "0.3"),
        (4006381333931, "General", "4006381333931"),
        (True, "General", "TRUE"),
        ("a_x0041_\rb", "@", "a_x0041_ b"),
    ]

    def fill(book):
        sheet = book.add_worksheet()
        for row, (value, shape, _) in enumerate(cases):
            sheet.write(row, 0, value, book.add_format({"num_format": shape}))
        sheet.write_formula(len(cases), 0, "=6*7", value=42)

    cells = re.findall(r"\| ([^-].*) \|", read(workbook(fill, options), "a.xlsx"))
    assert cells == [*(shown for *_, shown in cases), "42"]


def test_a_formula_that_was_never_worked_out_is_shown():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append([6, "=A1*7"])
    book.save(file)
    assert "| 6 | =A1*7 |" in read(file.getvalue(), "a.xlsx")


def test_an_office_file_cannot_pull_in_a_file_of_the_machine(tmp_path):
    (secret := tmp_path / "secret").write_text("SECRET")
    entity = f'?><!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    plain = word(lambda document: document.add_paragraph("Before MARK"))
    saved = repacked(plain, {"word/document.xml": lambda xml: xml.replace("?>", entity, 1).replace("MARK", "&x;")})
    assert read(saved, "a.docx") == "Before\n"


@pytest.mark.parametrize(
    ("name", "make", "code", "cause"),
    [
        ("a.pdf", lambda: pdf(SCAN, SCAN), "scanned", "OCR"),
        ("a.pdf", lambda: pdf("Secret", user_password="pw"), "locked", "password"),
        ("a.pdf", lambda: pdf("Words")[:400], "damaged", "damaged"),
        ("a.pdf", lambda: b"<html>Please sign in</html>", "damaged", "no PDF"),
        ("a.xlsx", lambda: workbook(Ships=SHIPS)[:2000], "damaged", "damaged"),
        (
            "a.xlsx",
            lambda: repacked(workbook(A=SHIPS), {"xl/worksheets/sheet1.xml": lambda xml: xml[:-90]}),
            "damaged",
            "damaged",
        ),
        ("a.xlsx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked", "password"),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "unsupported", "XLSX"),
        ("a.docx", lambda: word(lambda document: None), "empty", "no text"),
        ("a.png", lambda: b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(900), "unsupported", "not text"),
        ("a.txt", lambda: b"", "empty", "no text"),
        ("a.txt", lambda: bytes(MAX_BYTES + 1), "too_large", "50 MB"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_and_spoils_no_other(name, make, code, cause):
    refused = refusal(make(), name)
    assert refused.code == code and cause in refused.detail
    assert read(b"Fine.", "next.txt") == "Fine.\n"


def test_time_is_capped():
    assert refusal(long_pdf(50), "a.pdf", seconds=0.001).code == "too_slow"


@pytest.mark.skipif("sys.platform != 'linux'")
def test_memory_is_capped(monkeypatch):
    monkeypatch.setattr(capped, "_idle", [])
    monkeypatch.setattr(capped, "MAX_MEMORY", 150 * 2**20)
    bomb = repacked(
        workbook(A=SHIPS), {"xl/styles.xml": lambda xml: xml.replace("<fonts", "<a/>" * 3_000_000 + "<fonts")}
    )
    assert "memory" in refusal(bomb, "a.xlsx").detail
