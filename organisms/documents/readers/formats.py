"""Choosing a file's reader, and what every text gets afterwards. Parsers are imported when a file needs them."""

import re
import unicodedata
from pathlib import PurePosixPath

from organisms.charsets import encoding_of
from organisms.documents.readers.capped import Progress
from organisms.documents.readers.faults import Unreadable, check_length

SUPPORTED = "Zygote reads text, Markdown, CSV, TSV, JSON, HTML, PDF, DOCX and XLSX."
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
PACKED = (".pdf", ".docx", ".xlsx")
STARTS_AS_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b", re.IGNORECASE)
COLOUR_CODE = re.compile("\x1b\\[[0-9;]*[mK]")
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\ufeff\ufffe\uffff\ud800-\udfff]")
LINE_END = re.compile("\r\r\n|\r\n?|[\x0b\x0c\x85\u2028\u2029]")


def text_of(data: bytes, name: str, url: str, encoding: str, progress: Progress) -> str:
    text = _tidy(_by_format(data, PurePosixPath(name).suffix.lower(), url, encoding, progress)).strip("\n").rstrip()
    check_length(len(text))
    if not text:
        raise Unreadable("It holds no text.", code="empty")
    return text + "\n"


def _by_format(data: bytes, ending: str, url: str, encoding: str, progress: Progress) -> str:
    if not data:
        return ""
    if data.startswith(b"%PDF-") or (ending == ".pdf" and b"%PDF-" in data[:1024]):
        from organisms.documents.readers.pdf import read_pdf

        return read_pdf(data, progress)
    if data.startswith(b"PK\x03\x04"):
        return _office(data, progress)
    if data.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("It is locked with a password. Save a copy without one.", code="locked")
        raise Unreadable("It is in an old Office format. Save it as DOCX or XLSX.", code="unsupported")
    if ending in PACKED:
        raise Unreadable(f"It is damaged, or no {ending[1:].upper()} file despite its name.")
    return _textual(_tidy(_decode(data, encoding)), ending, url, progress)


def _office(data: bytes, progress: Progress) -> str:
    from lxml.etree import ErrorTypes, XMLSyntaxError

    from organisms.documents.readers import docx, office, xlsx

    try:
        package = office.Package(data, progress)
        if package.main.startswith("word/"):
            return docx.read_docx(package)
        if package.main.startswith("xl/") and package.main.endswith(".xml"):
            return xlsx.read_xlsx(package)
    except XMLSyntaxError as error:
        if error.code == ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise
    raise Unreadable(f"It is an archive of another kind. {SUPPORTED}", code="unsupported")


def _textual(text: str, ending: str, url: str, progress: Progress) -> str:
    if ending in (".html", ".htm", ".xhtml") or (ending not in (".txt", ".md") and STARTS_AS_HTML.match(text)):
        from organisms.documents.readers.html import read_html, read_web_page

        return read_web_page(text, url) if url else read_html(text)
    if ending in (".csv", ".tsv", ".tab"):
        from organisms.documents.readers.delimited import read_delimited

        return read_delimited(text, progress)
    if ending in (".json", ".jsonl", ".ndjson"):
        from organisms.documents.readers.json_text import read_json

        return read_json(text)
    if text.startswith("{\\rtf"):
        raise Unreadable("It is in Rich Text Format. Save it as DOCX.", code="unsupported")
    return text


def _decode(data: bytes, encoding: str) -> str:
    if not (found := encoding or encoding_of(data)):
        raise Unreadable(f"It is not text. {SUPPORTED}", code="unsupported")
    return data.decode(found, "replace")


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", INVISIBLE.sub("", LINE_END.sub("\n", COLOUR_CODE.sub("", text))))
